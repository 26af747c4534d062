import numpy as np


def mean_squared_error(y, f):
    raise NotImplementedError
