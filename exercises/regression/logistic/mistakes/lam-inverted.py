def penalties_for(X, lam):
    return np.append(np.full(X.shape[1], 1 / lam), 0)
