def impurity(y, left):
    return sum(side.var() for side in (y[left], y[~left]) if len(side))
