import numpy as np


# %%
def epsilon_loss(y, f, epsilon):
    """Devolva max(0, |y − f| − ε) para cada linha."""
    raise NotImplementedError


# %%
def fit_svr(K, y, C, epsilon):
    """Maximize y·β − ε Σ (α + α*) − ½ βᵀKβ, com β = α − α*, Σ β = 0 e α, α* em [0, C].

    K tem formato (n, n) e pode ser singular. Devolva (alpha, alpha_star, b); a previsão é Kβ + b.
    b precisa ser válido mesmo quando todo multiplicador vale 0 ou C.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora, então ela pode usar o scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::8, :10], features[::8, 20]  # o alvo é o pior raio
    K = np.exp(-0.1 * ((X[:, None] - X) ** 2).sum(axis=2))
    C = 1.0
    for epsilon in (0.0, 0.1, 0.5):
        alpha, alpha_star, b = fit_svr(K, y, C, epsilon)
        beta = alpha - alpha_star
        primal = beta @ K @ beta / 2 + C * np.sum(epsilon_loss(y, K @ beta + b, epsilon))
        dual = y @ beta - epsilon * np.sum(alpha + alpha_star) - beta @ K @ beta / 2
        print(f"epsilon = {epsilon}: primal {primal:.4f}, dual {dual:.4f} (iguais no ótimo)")
