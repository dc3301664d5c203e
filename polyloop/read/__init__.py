"""C and LLVM IR to the loop tree."""
