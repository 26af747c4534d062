def thresholds(values):
    return [values.mean()] if np.ptp(values) else []
