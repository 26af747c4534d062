def next_scores(F, values, rate):
    return F
