def impurity(y, left):
    sides = [(len(side), side.mean()) for side in (y[left], y[~left]) if len(side)]
    return -sum(size * np.log(p**p * (1 - p) ** (1 - p)) for size, p in sides)
