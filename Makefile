SHELL := bash
ENV := source scripts/env.sh &&
# A venv made for one ROS 2 does not suit another, so the stamp names it.
VENV := .venv/ready-$(or $(ROS_DISTRO),wheels)

.PHONY: setup build demo test lint

setup: build
	$(ENV) python -c "from rgbd_seg_ros.models.catalog import fetch_encoder; fetch_encoder('dcanet')"

$(VENV): setup.cfg scripts/make_venv.sh
	scripts/make_venv.sh

build: $(VENV)
	$(ENV) python -m colcon --log-level error build --paths . \
	  --cmake-args --no-warn-unused-cli -Wno-dev \
	  -DPython3_EXECUTABLE="$$VIRTUAL_ENV/bin/python" -DPYTHON_EXECUTABLE="$$VIRTUAL_ENV/bin/python"

demo: setup
	$(ENV) install/rgbd_seg_ros/lib/rgbd_seg_ros/demo

# ROS 2's own pytest plugins fail to load under a current pytest.
test: setup
	$(ENV) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest $(ARGS)

lint: $(VENV)
	$(ENV) python -m ruff check . && python -m ruff format --check .
	$(ENV) python -m mypy
	$(ENV) lint-imports
