"""Makes `experiments/proof_pairs` importable, without its neighbours, which would hide test folders."""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

found = PathFinder.find_spec("proof_pairs", [str(Path(__file__).parents[2] / "experiments")])
sys.modules["proof_pairs"] = module_from_spec(found)
