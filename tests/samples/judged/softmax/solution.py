import numpy as np


def normalise(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
