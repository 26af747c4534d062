"""Go through a child's work in the fork server, so that lazy imports, buffers and warm code are shared by all."""

import numpy as np

from grading.sandbox import wire
from grading.sandbox.inside.child import Reply, Server

REHEARSALS = 9  # Python rewrites a function at its eighth call

# Python and NumPy both remember how they dealt with each kind of syntax, operand and method.
_EVERYDAY_CODE = """
import numpy as np

def f(X, rate):
    "A little of what numerical code does."
    w, total = np.zeros(len(X)) + np.ones(2), 0
    for i in range(2):
        errors = X @ w - X[i] * w[i] ** 2 / rate
        is_large = (np.abs(errors) > 0) & (errors < rate)
        if is_large.any() and not errors.max() <= -errors.min():
            w -= np.where(is_large, np.maximum(errors, 0), 0).copy()
        w[i] = max(errors[np.argmax(errors)], 0) if i else np.sum(errors[is_large]) + errors.mean()
        total += float(np.dot(w, np.exp(np.clip(w, 0, 1))))
    return np.linalg.solve(X @ X.T, np.unique(X)), np.median(X), total
"""


def rehearse() -> Reply:
    request = wire.encode({"function": "f", "arguments": [np.eye(2), 2.0], "keywords": {}, "seed": 0})
    for _ in range(REHEARSALS):
        server = Server(_EVERYDAY_CODE, ["f"], ["numpy"], [])
        server.program.load()
        wire.encode(reply := server.answer(wire.decode(request)))
    return reply
