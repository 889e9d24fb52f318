"""The ONNX path. Import ONNX Runtime only from within this package."""

import os

# ONNX Runtime reports to an analytics service, unless this is set before it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
