def impurity(y, left):
    return sum((len(y) - len(side)) * side.var() for side in (y[left], y[~left]) if len(side))
