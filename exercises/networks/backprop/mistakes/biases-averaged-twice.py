def bias_gradient(d):
    return d.mean(axis=0)
