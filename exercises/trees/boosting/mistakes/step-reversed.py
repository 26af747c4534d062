def next_scores(y, F, values, rate):
    return F - rate * values
