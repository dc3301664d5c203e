"""Whether any pipeline of a real `opt` or `mlir-opt` keeps the meaning of each function."""
