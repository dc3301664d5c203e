"""Probes in C, which tell what ran."""
