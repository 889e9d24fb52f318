"""The OpenVINO path. Import OpenVINO only from within this package."""

import sys

# Importing OpenVINO reports to an analytics service, unless this module cannot be found.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
