def penalties_for(X, lam):
    return np.append(np.full(X.shape[1], lam / len(X)), 0)
