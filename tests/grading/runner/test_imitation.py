"""Inputs that are made from an example keep its form and its patterns, whatever it holds."""

import numpy as np
import pandas as pd
import pytest

from grading.runner.judges.built_in.similar.imitation import Imitator
from grading.runner.judges.built_in.similar.ties import TieFinder
from grading.runner.judges.call_plans import CallPlan
from grading.sandbox import wire

A = np.array
RANDOM = np.random.default_rng(0).normal(size=(12, 3))
DATES = pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01"])
ODD_VALUES = [
    *(None, True, 0, -3, 10**30, 1e300, 1e-300, float("nan"), float("inf"), "", "2024-03-01", "ação é", b"ab"),
    *([], [[]], (), {}, set(), [None, 1], [1, "a"], [[1, 2], [3]], [10**30, 1], [True, False], [1, 2.5], [[0.0]]),
    *({1, 5, 9}, {"a", "b"}, {(1, 2), (3, 5)}, {(1, "a")}, (1, 2.5), [(1, "a"), (2, "b")], [["a", "b"], ["c", "a"]]),
    *({1: [1, 2], (2, 3): {"a": 4}}, [{"x": 1, "y": 2.5}, {"x": 3, "y": 0.5}], [np.ones((2, 3)), A([1.5, 2])]),
    *(A(3.0), np.zeros((0, 3)), np.zeros((2, 0)), np.arange(24).reshape(2, 3, 4), A([[True], [False]]), np.eye(3)),
    *(A([1, np.nan, np.inf]), np.full((4, 2), np.nan), A([1, 250], dtype="uint8"), A(["a", "b"]), A([1, None])),
    *(pd.DataFrame(), pd.Series([], dtype=float), pd.Series(["a", None, "a"]), pd.Series([1.5, 2], ["p", "q"])),
    pd.DataFrame({"day": DATES, "kind": pd.Categorical(["a", "b", "a"]), "ok": [True, False, True], "n": [1, 5, 2]}),
]


def plan_of(*arguments):
    values = wire.decode(wire.encode({f"x{number}": value for number, value in enumerate(arguments)}, exact=True))
    return CallPlan(values=values, steps=[{"function": "f", "arguments": list(values)}], is_drawn=False)


def drawn_like(*examples, count=6):
    plans = [plan_of(*arguments) for arguments in examples]
    imitator, rng = Imitator(plans[0], plans, ""), np.random.default_rng(1)
    drawn = (imitator.draw(rng, is_wide=turn % 2 == 1) for turn in range(count))
    return [list(plan.values.values()) for plan in drawn if plan]


def form(value):
    if isinstance(value, list | tuple):
        return type(value), [form(item) for item in value]
    if isinstance(value, dict):
        return {key: form(item) for key, item in value.items()}
    kinds = str(value.dtypes) if hasattr(value, "dtypes") else value.dtype.kind if hasattr(value, "dtype") else ""
    return float if type(value) is int else type(value), getattr(value, "shape", ()), kinds


@pytest.mark.parametrize("number", range(len(ODD_VALUES)))
def test_any_argument_keeps_its_form_beside_any_other(number):
    value, other = ODD_VALUES[number], ODD_VALUES[(7 * number + 3) % len(ODD_VALUES)]
    example = plan_of(value, other, [1.5, 4.0, 2.5])
    drawn = drawn_like((value, other, [1.5, 4.0, 2.5]), (other, value, [0.5, 3.0]), count=2)
    assert drawn and all(form(arguments) == form(list(example.values.values())) for arguments in drawn)
    result = example.values["x0"]
    assert not TieFinder(example, result, lambda _plan: result, 1e-6).has_tie(plan_of(*drawn[0]), result)


@pytest.mark.parametrize(
    ("examples", "holds"),
    [
        ([([9, 7, 4, 1],)], lambda v: v == sorted(set(v), reverse=True) and min(v) > 0),
        ([(A([-1, 1, -1, -1, -1]),)], lambda y: set(y) == {-1, 1}),
        ([([2, 0, 3, 1],)], lambda order: sorted(order) == [0, 1, 2, 3]),
        ([([4.5, 1, 8], 2), ([1.5, 2, 3, 9, 7, 6], 6)], lambda v, k: 1 <= k <= len(v)),
        ([(RANDOM, 3), (RANDOM, 9)], lambda X, k: k % 2 == 1),
        ([([1.5, 2], 0.5), ([3.0, 1], 0.5)], lambda v, rate: rate == 0.5),
        ([(np.cov(RANDOM.T),)], lambda S: np.allclose(S, S.T) and np.linalg.eigvalsh(S).min() > 0),
        ([(A([[2.0, 0, 0], [1, 3, 0], [-1, 4, 5]]),)], lambda L: (np.tril(L) == L).all() and L.diagonal().all()),
        ([(A([[0.2, 0.8], [0.6, 0.4]]),)], lambda P: np.allclose(P.sum(axis=1), 1) and P.min() > 0),
        ([((RANDOM - RANDOM.mean(0)) / RANDOM.std(0),)], lambda X: np.allclose([X.mean(0), X.std(0) - 1], 0)),
        ([(RANDOM, RANDOM)], np.array_equal),
        ([([(1, 4), (2, 9), (6, 7)],)], lambda spans: all(start < end for start, end in spans)),
        ([("level",), ("abc",)], lambda word: word == word[::-1] and set(word) <= set("levabc")),
    ],
)
def test_what_the_examples_share_is_kept(examples, holds):
    drawn = drawn_like(*examples)
    assert all(holds(*arguments) for arguments in drawn)
    assert len({repr(arguments) for arguments in drawn}) > 2


@pytest.mark.parametrize(
    ("function", "example", "tied", "clear"),
    [
        (lambda v: int(np.argmax(v)), [3, 9, 5], [7, 2, 7], [7, 2, 8]),
        (lambda v: [x > 0.5 for x in v], [0.2, 0.9], [0.5, 0.9], [0.6, 0.1]),
        (lambda v: max(v, key=v.count), list("abaca"), list("abbac"), list("bbacb")),
    ],
)
def test_a_tie_is_found(function, example, tied, clear):
    ties = TieFinder(plan_of(example), function(example), lambda plan: function(plan.values["x0"]), 1e-6)
    assert [ties.has_tie(plan_of(values), function(values)) for values in (tied, clear)] == [True, False]
