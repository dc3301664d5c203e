"""Algorithms on control-flow graphs, whatever their blocks hold."""
