def hidden_gradient(dz, w2, A):
    return dz[:, None] * (1 - np.tanh(A) ** 2)
