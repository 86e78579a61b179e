"""Random streams that depend on what they are for, and on nothing else in the design."""

import hashlib
import json

import numpy as np


def generator(seed: int, *identity: str | int) -> np.random.Generator:
    """The stream for one purpose, such as ("test", "spring", "k+10", 3)."""
    digest = hashlib.sha256(json.dumps([seed, *map(str, identity)]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
