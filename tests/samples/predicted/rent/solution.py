import numpy as np


def fit(X, y):
    """Return a model of the rent."""
    districts = sorted(X.district.dropna().unique())

    def design(rows):
        places = [rows.district == name for name in districts]
        return np.column_stack([np.ones(len(rows)), rows.area, rows.rooms.fillna(2), *places])

    w = np.linalg.lstsq(design(X), y)[0]

    def predict(rows):
        return design(rows) @ w

    return predict
