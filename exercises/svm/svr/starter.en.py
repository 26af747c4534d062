import numpy as np


# %%
def epsilon_loss(y, f, epsilon):
    """Return max(0, |y − f| − ε) for each row."""
    raise NotImplementedError


# %%
def fit_svr(K, y, C, epsilon):
    """Maximise y·β − ε Σ (α + α*) − ½ βᵀKβ, with β = α − α*, Σ β = 0 and α, α* in [0, C].

    K has shape (n, n) and may be singular. Return (alpha, alpha_star, b); the prediction is Kβ + b.
    b must be valid even when every multiplier is 0 or C.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # A demo for your own computer. The grader skips it, so it may use scikit-learn.
    from sklearn.datasets import load_breast_cancer

    features, target = load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    X, y = features[::8, :10], features[::8, 20]  # the target is the worst radius
    K = np.exp(-0.1 * ((X[:, None] - X) ** 2).sum(axis=2))
    C = 1.0
    for epsilon in (0.0, 0.1, 0.5):
        alpha, alpha_star, b = fit_svr(K, y, C, epsilon)
        beta = alpha - alpha_star
        primal = beta @ K @ beta / 2 + C * np.sum(epsilon_loss(y, K @ beta + b, epsilon))
        dual = y @ beta - epsilon * np.sum(alpha + alpha_star) - beta @ K @ beta / 2
        print(f"epsilon = {epsilon}: primal {primal:.4f}, dual {dual:.4f} (equal at the optimum)")
