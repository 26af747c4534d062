def squared_error(r, left):
    return sum(side.var() for side in (r[left], r[~left]) if len(side))
