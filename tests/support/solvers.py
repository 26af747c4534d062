"""Source code that tests upload."""

from pathlib import Path

SOLVER = (Path(__file__).parents[2] / "benchmarks/solver.py").read_text()
WRONG_BIAS = SOLVER.replace("return alpha, w, b", "return alpha, w, -b")
# The partner's move, on line 24, lacks its label.
WRONG_STEP = SOLVER.replace("alpha[j] = min(max(alpha[j] - y[j] * t, 0), C)", "alpha[j] -= t").replace("200_000", "300")
GEOMETRY = (Path(__file__).parents[1] / "samples/submissions/geometry/s01_vetorizado.py").read_text()
