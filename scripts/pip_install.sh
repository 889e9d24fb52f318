#!/usr/bin/env bash
# `pip install` into .venv/, at the tested versions, leaving NumPy and torch as they are.
set -euo pipefail
cd "$(dirname "$0")/.."

.venv/bin/python scripts/choose_pins.py >.venv/pins.txt
# A variable, since the pip that a new venv starts with has no such option.
export PIP_BUILD_CONSTRAINT=constraints/common.txt
exec .venv/bin/python -m pip install --constraint .venv/pins.txt "$@"
