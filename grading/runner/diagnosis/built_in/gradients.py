"""Say which gradient is the first to go wrong, from the output backwards, and how."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from grading.reports import message
from grading.reports.report import Message
from grading.runner.diagnosis.audit import Audit, Finding
from grading.runner.diagnosis.built_in.relations import Pair, common_factor, describe_relations, pairs_of
from grading.runner.diagnosis.built_in.samples import Sample
from grading.runner.diagnosis.problems import cited_lines
from grading.runner.judges.built_in.gradient import GradientJudge
from grading.runner.judges.nested import Path, label, leaves

MIN_ENTRIES = 3  # for a difference to be a multiple of the parameter other than by chance


def gradient_findings(judge: GradientJudge, samples: Sequence[Sample], audit: Audit) -> Iterator[Finding]:
    pairs = pairs_of(samples)
    pairs = {path: each for path, each in pairs.items() if each[0].case._sources[path]}  # not the loss itself
    wrong = {path: each for path, each in pairs.items() if any(_is_wrong(judge, path, pair) for pair in each)}
    if not wrong:
        return
    layers = _layers(list(pairs))
    first = [path for path in wrong if layers[path] == max(map(layers.__getitem__, wrong))]
    after = [path for path in pairs if path not in wrong and layers[path] >= layers[first[0]]]
    right = [path for path in pairs if path not in wrong]
    relations, explains_all = describe_relations(wrong)
    relations += [text for path, each in wrong.items() for text in _penalty_term(path, each)]
    if explains_all:
        texts = relations
    elif not all(_has_right_shape(pair) for each in wrong.values() for pair in each):
        return  # the check says so itself
    elif not any(layers.values()):
        text = "gradient-some-wrong" if right else "gradient-all-wrong"
        texts = [message(text, names=_names(list(wrong)), right=_names(right)), *relations]
    else:
        text = "gradient-first-wrong" if after else "gradient-wrong-at-output"
        texts = [message(text, names=_names(first), right=_names(after)), *relations]
    # A line that a right gradient needs too is not at fault.
    names = {path[0] for path in wrong}
    lines = cited_lines(audit, names) if right and names.isdisjoint(path[0] for path in right) else []
    yield Finding("step", texts[0], lines, texts[1:])


def _has_right_shape(pair: Pair) -> bool:
    return bool(pair.found.squeeze().shape == pair.right.squeeze().shape)


def _is_wrong(judge: GradientJudge, path: Path, pair: Pair) -> bool:
    if not _has_right_shape(pair):
        return True
    return judge.wrong_entry(pair.case, path, pair.found.reshape(pair.right.shape)) is not None


def _layers(paths: list[Path]) -> dict[Path, int]:
    """Return each gradient's layer: the last number in its name or place, or 0 for all unless each has one."""
    numbers = {path: re.findall(r"\d{1,6}", label(path)) for path in paths}
    layers = {path: int(found[-1]) if all(numbers.values()) else 0 for path, found in numbers.items()}
    return layers if len(set(layers.values())) > 1 else dict.fromkeys(paths, 0)


def _penalty_term(path: Path, pairs: list[Pair]) -> Iterator[Message]:
    """Yield a message if the gradient is off by a multiple of its own parameter, as a squared penalty's term is."""
    if (
        any(pair.found.size != pair.right.size for pair in pairs)
        or max(pair.right.size for pair in pairs) < MIN_ENTRIES
    ):
        return
    differences = [
        Pair(case, (found.ravel() - right.ravel()), np.ravel(leaves(case._parameters)[case._sources[path]]))
        for case, found, right in pairs
    ]
    if factors := common_factor(differences):
        parameter = label(pairs[0].case._sources[path])
        yield message("gradient-penalty-term", name=label(path), parameter=parameter, factor=max(factors, key=abs))


def _names(paths: list[Path]) -> str:
    return ", ".join(map(label, paths))
