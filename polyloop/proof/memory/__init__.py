"""Which store each load sees."""
