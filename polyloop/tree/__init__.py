"""The loop tree, which every language is read into."""
