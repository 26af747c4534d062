def next_scores(y, F, values, rate):
    return initial_score(y) + rate * values
