"""LLVM IR made ready to run under test."""
