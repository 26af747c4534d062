def impurity(y, left):
    return -sum(len(side) * side.var() for side in (y[left], y[~left]) if len(side))
