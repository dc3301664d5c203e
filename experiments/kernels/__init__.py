"""The kernels, which install as `polyloop_kernels` for `polyloop study init`."""
