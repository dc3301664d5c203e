"""The loop tree to LLVM IR, spliced into the module that was read."""
