def hidden_gradient(dz, w2, A):
    return np.outer(dz, w2) * (1 - A**2)
