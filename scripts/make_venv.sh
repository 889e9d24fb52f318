#!/usr/bin/env bash
# Makes .venv/ with the package, colcon, and ROS 2 itself where none is sourced.
set -euo pipefail
cd "$(dirname "$0")/.."

for tool in cmake c++; do
  if ! command -v "$tool" >/dev/null; then
    echo "Building the messages needs $tool. Run: sudo apt install build-essential cmake python3-dev python3-venv" >&2
    exit 1
  fi
done

if [[ -e /etc/nv_tegra_release ]] && ! "${PYTHON:-python3}" -c 'import torch'; then
  echo "On a Jetson, first install NVIDIA's build of PyTorch for your JetPack. PyPI's may not use its GPU." >&2
  exit 1
fi

ros=${ROS_DISTRO:-wheels}
for stamp in .venv/ready-*; do
  if [[ -e $stamp && $stamp != ".venv/ready-$ros" ]]; then
    echo ".venv was made for ROS 2 from '${stamp#.venv/ready-}', but this shell asks for '$ros'." \
      "Source the same ROS 2 as then, or start afresh: rm -r .venv build install" >&2
    exit 1
  fi
done

# ROS from apt and a vendor's torch live among the system's packages. Every other library
# is pinned, so pip puts its tested version in front of the system's.
"${PYTHON:-python3}" -m venv --system-site-packages .venv

scripts/pip_install.sh pip
scripts/pip_install.sh --editable . --requirement constraints/tools.in

if [[ $ros == wheels ]]; then
  scripts/install_ros_wheels.sh .venv .venv/pins.txt
fi
touch ".venv/ready-$ros"
