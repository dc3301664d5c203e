"""LLVM's text format."""
