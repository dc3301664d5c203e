"""MLIR, which is read through the installed `mlir-opt` and `mlir-translate`."""
