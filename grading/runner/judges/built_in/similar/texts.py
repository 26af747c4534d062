"""Draw a text like one of an example's, from the examples' own words or letters."""

import re
from collections.abc import Sequence

import numpy as np

from grading.runner.judges.built_in.similar.numbers import Array, Draw, similar_labels

_WORD = re.compile(r"[^\W\d_]+")


def similar_text(text: str, peers: Sequence[str], draw: Draw) -> str:
    """Return the text with other words or, if it has one word, other letters. Its spaces and punctuation stay.

    So do digits among other characters, since they may be a date or a code with rules of its own.
    """
    if len(peers) > 1 and len(set(peers)) == 1:
        return text
    if len(_WORD.findall(text)) > 1 and not draw.is_wide:
        words = _WORD.findall(" ".join(peers))
        return _WORD.sub(lambda word: _one_like(word[0], words, draw.rng), text)
    letters = "".join(peers)
    drawn = "".join(_one_like(sign, letters, draw.rng) if sign.isalpha() or text.isdigit() else sign for sign in text)
    half = len(text) // 2
    return drawn[: len(text) - half] + drawn[:half][::-1] if text == text[::-1] else drawn


def similar_texts(array: Array, peers: Sequence[Array], draw: Draw) -> Array:
    """Return an array of texts or other labels. Those that repeat are classes, each of which stays."""
    if array.ndim == 2:
        return np.column_stack([similar_texts(column, [column], draw) for column in array.T])
    if array.ndim != 1 or not array.size or array.dtype.kind not in "UOb":
        return array
    if array.dtype.kind != "U" or len(set(array)) < len(array):
        drawn = similar_labels(array, draw)
    else:
        pool = sorted({str(text) for peer in peers for text in peer.flat})
        drawn = draw.rng.choice(pool, len(array), replace=False)
        if draw.is_wide:
            drawn = np.array([similar_text(str(text), pool, draw) for text in drawn])
    return np.sort(drawn) if array.dtype.kind == "U" and (array[:-1] <= array[1:]).all() else drawn


def _one_like(model: str, pool: Sequence[str], rng: np.random.Generator) -> str:
    """Return one of the pool that is written as the model is: in the same case, or in digits."""
    tests = (str.islower, str.isupper, str.isalpha, str.isdigit)
    alike = [text for text in pool[:1000] if all(test(text) == test(model) for test in tests)] or [model]
    return alike[rng.integers(len(alike))]
