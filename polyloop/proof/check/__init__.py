"""The checks on which a proof rests."""
