"""LLVM IR to the loop tree."""
