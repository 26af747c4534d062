import numpy as np


def gini(y):
    """Return 2p(1 - p), where p is the share of ones in y."""
    raise NotImplementedError


def best_threshold(x, y):
    """Return a t for which splitting into x <= t and x > t costs least."""
    raise NotImplementedError
