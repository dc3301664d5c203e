"""The loop tree to C or LLVM IR, spliced into the user's file."""
