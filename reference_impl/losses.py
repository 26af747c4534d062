"""Losses, one value a row, of the scores f against the targets y."""

import numpy as np

from reference_impl.arrays import Vector


def hinge_loss(y: Vector, f: Vector) -> Vector:
    """max(0, 1 − y f)"""
    return np.maximum(0.0, 1 - y * f)


def logistic_loss(y: Vector, f: Vector) -> Vector:
    """log(1 + exp(−y f)), without overflow."""
    return np.logaddexp(0.0, -y * f)


def epsilon_loss(y: Vector, f: Vector, epsilon: float) -> Vector:
    """max(0, |y − f| − ε)"""
    loss: Vector = np.maximum(0.0, np.abs(y - f) - epsilon)
    return loss
