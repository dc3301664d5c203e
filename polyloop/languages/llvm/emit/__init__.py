"""The loop tree to LLVM IR."""
