def goes_left(values, threshold):
    return values < threshold
