"""The only importer of ONNX Runtime, whose telemetry must be turned off before it loads."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["onnxruntime"]

onnxruntime.disable_telemetry_events()  # in case the host program had loaded it already
