SHELL := bash
ENV := source scripts/env.sh &&
# A venv made for one ROS 2 does not suit another, so the stamp names it.
VENV := .venv/ready-$(or $(ROS_DISTRO),wheels)
EXTRAS := .venv/extras

.PHONY: robot setup build demo test lint pins

# What runs the node, and no more.
robot: build
	$(ENV) python scripts/fetch_encoders.py vits

setup: robot $(EXTRAS)

$(VENV): setup.cfg scripts/make_venv.sh $(wildcard constraints/*)
	scripts/make_venv.sh

$(EXTRAS): $(VENV)
	scripts/pip_install.sh --editable '.[train,dev]'
	touch $@

build: $(VENV)
	$(ENV) python -m colcon --log-level error build --paths . \
	  --cmake-args --no-warn-unused-cli -Wno-dev \
	  -DPython3_EXECUTABLE="$$VIRTUAL_ENV/bin/python" -DPYTHON_EXECUTABLE="$$VIRTUAL_ENV/bin/python"

demo: robot
	$(ENV) install/rgbd_seg_ros/lib/rgbd_seg_ros/demo

# ROS 2's own pytest plugins fail to load under a current pytest.
test: setup
	$(ENV) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest $(ARGS)

lint: $(EXTRAS)
	$(ENV) python -m ruff check . && python -m ruff format --check .
	$(ENV) python -m mypy
	$(ENV) lint-imports

# Pins what setup.cfg has gained. ARGS=--upgrade moves every pin to the newest release.
pins:
	.venv/bin/python scripts/update_pins.py $(ARGS)
