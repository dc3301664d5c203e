"""The cost models that come with polyloop. They use its public API alone."""
