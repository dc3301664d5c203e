"""The polyhedral model of a loop nest."""
