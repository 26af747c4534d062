def leaves_of(y, F, left, rate):
    return rate * leaf_value(y[left], F[left]), rate * leaf_value(y[~left], F[~left])


def next_scores(y, F, values, rate):
    return F + values
