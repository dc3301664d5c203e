"""LLVM IR made ready to run: its driver, its probes, and checks for undefined behaviour."""
