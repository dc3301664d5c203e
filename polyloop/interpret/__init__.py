"""Running LLVM IR step by step, for any target and with no compiler."""
