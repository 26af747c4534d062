"""Find that the results are right, but for their order."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from grading.reports import message
from grading.runner.diagnosis.audit import Finding
from grading.runner.diagnosis.built_in.samples import Sample
from grading.runner.judges.built_in.base import FunctionJudge
from grading.runner.judges.nested import Results, like_at_any_length
from grading.runner.judges.results import MAX_REORDERED_RESULTS


def order_findings(judge: FunctionJudge, samples: Sequence[Sample]) -> Iterator[Finding]:
    """Yield a finding if the judge accepts every sample with its results in another order, or read backwards."""
    names = list(samples[0].right) if len(samples) > 1 else []
    if not 0 < len(names) <= MAX_REORDERED_RESULTS or any(not [*one.found] == [*one.right] == names for one in samples):
        return

    def accepts(sample: Sample, results: Results) -> bool:
        return judge.accepts(sample.case, like_at_any_length(results, sample.right))

    if any(sample.is_wrong and accepts(sample, sample.found) for sample in samples):
        return  # the fault is too fine for this test
    for order in itertools.islice(itertools.permutations(names), 1, None):
        if all(accepts(one, dict(zip(order, one.found.values(), strict=True))) for one in samples):
            values = {"function": judge.function, "names": ", ".join(names), "found": ", ".join(order)}
            yield Finding("problem", message("right-but-misordered", **values))
    for group in dict.fromkeys([*((name,) for name in names), tuple(names)]):
        if all(accepts(one, one.found | {name: _backwards(one.found[name]) for name in group}) for one in samples):
            yield Finding("problem", message("result-backwards", names=", ".join(group)))


def _backwards(value: Any) -> Any:
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return value[::-1] if is_sequence else value
