"""Read from a run which rows each step may have used: those in a variable that holds rows, or their indices."""

import numpy as np

from grading.runner.diagnosis.descent.objectives import Array
from grading.runner.diagnosis.runs import Run

MAX_VARIABLES = 4


def recorded_batches(run: Run, times: Array) -> Array:
    """Return how often each row is in each such variable at each time: an array of times by variables by rows."""
    data = next((value for value in vars(run.case).values() if isinstance(value, np.ndarray)), np.empty((0, 1)))
    rows = data.reshape(len(data), -1)
    index_of = {row.tobytes(): index for index, row in enumerate(rows)}

    def counts(value: Array) -> Array:
        if value.size % rows.shape[1] == 0:
            indices = [index_of.get(row.tobytes(), -1) for row in value.reshape(-1, rows.shape[1])]
            if min(indices) >= 0:
                return 1.0 * np.bincount(indices, minlength=len(rows))
        are_indices = ((value == value.round()) & (value >= 0) & (value < len(rows))).all()
        return 1.0 * np.bincount(value.astype(int) if are_indices else np.empty(0, int), minlength=len(rows))

    found = []
    for variable in run.variables:
        if variable.changes > 2 and np.count_nonzero(counts(variable.states[0].value)) > 1:
            states = (variable.at(int(time)) for time in times)
            found.append([counts(state.value) if state else np.zeros(len(rows)) for state in states])
    return np.array(found[:MAX_VARIABLES]).reshape(-1, len(times), len(rows)).swapaxes(0, 1)
