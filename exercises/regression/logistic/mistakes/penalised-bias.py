def penalties_for(X, lam):
    return np.full(X.shape[1] + 1, lam)
