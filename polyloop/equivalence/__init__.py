"""Whether two versions are equivalent: by a proof, or else by a search for a witness."""
