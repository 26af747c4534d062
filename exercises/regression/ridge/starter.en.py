import numpy as np


# %%
def fit_ridge(X, y, lam):
    """Minimise mean((X w + b − y)²) + lam ‖w‖².

    X has shape (n, d), and y has shape (n,). Return (w, b).
    The errors are averaged, and b is not penalised.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it.
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, size=(40, 3))
    y = X @ [2, -1, 0] + 5 + rng.normal(size=40)
    for lam in (0.01, 1.0, 10.0):
        w, b = fit_ridge(X, y, lam)
        objective = np.mean((X @ w + b - y) ** 2) + lam * w @ w
        print(f"lam = {lam}: objective {objective:.4f}, w = {np.round(w, 2)}, b = {b:.2f}")
