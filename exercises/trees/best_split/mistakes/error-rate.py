def impurity(y, left):
    return sum(min(side.sum(), (1 - side).sum()) for side in (y[left], y[~left]))
