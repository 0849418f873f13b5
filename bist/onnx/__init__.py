"""The same network as ONNX Runtime graphs, for parsing only. Nothing here imports DyNet."""
