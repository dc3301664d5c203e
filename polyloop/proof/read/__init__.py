"""From a program to the plain code that a proof is about."""
