"""Seed, save and restore the global random generators of Python and NumPy."""

import os
import random
from typing import Any

import numpy as np

_entropy = random.Random(0)


def replace_entropy() -> None:
    """Make the generators that would ask the system for a seed ask `set_seed`'s, so that every run repeats."""
    seed_as_given = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_as_given(self, _entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    vars(random).update(seed=vars(random)["_inst"].seed, _urandom=_entropy.randbytes)
    vars(os)["urandom"] = _entropy.randbytes
    vars(np.random.bit_generator)["randbits"] = _entropy.getrandbits


def set_seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    _entropy.seed(seed + 1)


def random_state() -> list[Any]:
    return [list(np.random.get_state(legacy=True)), np.array(random.getstate()[1])]


def set_random_state(state: list[Any]) -> None:
    numpy_state, python_state = state
    np.random.set_state(tuple(numpy_state))
    random.setstate((3, tuple(python_state.tolist()), None))
