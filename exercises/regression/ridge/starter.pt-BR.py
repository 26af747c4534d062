import numpy as np


# %%
def fit_ridge(X, y, lam):
    """Minimize média((X w + b − y)²) + lam ‖w‖².

    X tem formato (n, d), e y tem formato (n,). Devolva (w, b).
    Toma-se a média dos erros, e b não é penalizado.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora.
    rng = np.random.default_rng(0)
    X = rng.normal(1, 1, size=(40, 3))
    y = X @ [2, -1, 0] + 5 + rng.normal(size=40)
    for lam in (0.01, 1.0, 10.0):
        w, b = fit_ridge(X, y, lam)
        objective = np.mean((X @ w + b - y) ** 2) + lam * w @ w
        print(f"lam = {lam}: objetivo {objective:.4f}, w = {np.round(w, 2)}, b = {b:.2f}")
