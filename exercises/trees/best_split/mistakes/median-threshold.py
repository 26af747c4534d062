def thresholds(values):
    return [np.median(values)]
