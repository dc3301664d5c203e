"""The sets of pairs of programs on which `proofs.py` judges the prover."""
