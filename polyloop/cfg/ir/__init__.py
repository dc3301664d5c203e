"""LLVM IR as text with just enough structure to analyse and edit it."""
