"""Checks of the kernel functions, the Mercer test and the RBF feature map."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

import reference_impl as reference
from grading.api import Case, Failure, Submission, check, expect_close

from ..judging.instances import Kernel, draw_between, draw_rbf, draw_rows


def pairs(rng: Generator) -> Iterator[Case]:
    for columns, degree in ((2, 2), (10, 3), (30, 4)):
        X = draw_rows(rng, columns)[0]
        Z = np.vstack([draw_rows(rng, columns, rows=(11, 20))[0], X[0]])  # one distance is zero
        c = draw_between(rng, 1.5, 3)
        r = draw_between(rng, 0.3, 0.8)
        gamma = draw_rbf(rng, columns).gamma
        yield Case("pair", X=X, Z=Z, c=c, degree=degree, gamma=gamma, r=r)


@check(pairs, weight=15)
def linear(submission: Submission, case: Case) -> None:
    X, Z = case.X, case.Z
    found = submission.call("linear_kernel", X, Z, case.c, returns=(len(X), len(Z)))
    expect_close(found, reference.linear_kernel(X, Z, case.c), "K", mistakes={"offset-missing": X @ Z.T})


@check(pairs, weight=15)
def polynomial(submission: Submission, case: Case) -> None:
    X, Z, degree, gamma, r = case.X, case.Z, case.degree, case.gamma, case.r
    found = submission.call("polynomial_kernel", X, Z, degree, gamma, r, returns=(len(X), len(Z)))
    products = X @ Z.T
    mistakes = {
        "offset-missing": [(gamma * products + offset) ** degree for offset in (0, 1)],
        "polynomial-brackets": [
            (gamma * products) ** degree + r,
            (gamma * (products + r)) ** degree,
            gamma * (products + r) ** degree,
            gamma * products + r**degree,
            (products + r) ** degree,
        ],
    }
    expect_close(found, reference.polynomial_kernel(X, Z, degree, gamma, r), "K", mistakes=mistakes)


@check(pairs, weight=25)
def rbf(submission: Submission, case: Case) -> None:
    X, Z, gamma = case.X, case.Z, case.gamma
    found = submission.call("rbf_kernel", X, Z, gamma, returns=(len(X), len(Z)))
    squared = ((X[:, None] - Z) ** 2).sum(axis=2)
    mistakes = {
        "gamma-as-sigma": [np.exp(-squared / scale) for scale in (2 * gamma**2, gamma**2, 2 * gamma, gamma, 2 / gamma)],
        "distance-not-squared": np.exp(-gamma * np.sqrt(squared)),
    }
    expect_close(found, reference.rbf_kernel(X, Z, gamma), "K", mistakes=mistakes)


def one_of_each_kind(rng: Generator) -> list[Case]:
    """Draw matrices that are clearly kernels or clearly not. Each that is not breaks exactly one condition."""
    X = draw_rows(rng, 2, rows=(60, 60))[0]
    definite = draw_rbf(rng, 2).gram(X) + np.eye(len(X))
    noise = np.triu(rng.uniform(0.005, 0.02, definite.shape), 1)
    # Two negative eigenvalues leave the determinant positive; spread over all rows, they leave small minors so too.
    least_eigenvectors = np.linalg.eigh(definite)[1][:, :30]
    directions = np.linalg.qr(least_eigenvectors @ rng.normal(size=(30, 2)))[0]
    indefinite = definite - 1.3 * directions @ directions.T
    return [
        Case("definite", K=definite),
        Case("singular", K=Kernel().gram(X)),
        Case("singular", K=Kernel("quadratic").gram(X)),
        Case("asymmetric", K=definite + noise - noise.T),
        Case("indefinite", K=(indefinite + indefinite.T) / 2),
    ]


def matrices(rng: Generator) -> list[Case]:
    """Draw so many matrices, in random order, that their answers cannot be guessed in a class's attempts."""
    cases = [case for _ in range(4) for case in one_of_each_kind(rng)]
    return [cases[index] for index in rng.permutation(len(cases))]


def is_right(submission: Submission, case: Case) -> bool:
    return bool(submission.call("is_mercer", case.K, returns=())) == reference.is_mercer(case.K)


def diagnose_mercer(submission: Submission, cases: list[Case]) -> Iterator[str]:
    wrong = {case.kind for case in cases if not is_right(submission, case)}
    if "definite" in wrong or wrong == {"asymmetric", "indefinite"}:  # those would be constant answers
        return
    # Negating some rows and the same columns changes the entries' signs, and no eigenvalue.
    K = next(case.K for case in cases if case.kind == "definite")
    signs = (-1.0) ** np.arange(len(K))
    if not is_right(submission, Case("definite", K=K * np.outer(signs, signs))):
        yield "mercer-entries"
    else:
        names = {"singular": "mercer-strict", "asymmetric": "mercer-no-symmetry", "indefinite": "mercer-no-eigenvalues"}
        yield from (mistake for kind, mistake in names.items() if kind in wrong)


@check(matrices, weight=25, diagnose=diagnose_mercer)
def mercer(submission: Submission, case: Case) -> None:
    if not is_right(submission, case):
        expected = reference.is_mercer(case.K)
        raise Failure("wrong-verdict", found=str(not expected), expected=str(expected))


def points(rng: Generator) -> Iterator[Case]:
    # 20! is the last factorial that fits 64 bits, and overflow is not what this exercise is about.
    for n_terms in (int(rng.integers(4, 8)), int(rng.integers(9, 13))):
        yield Case("points", x=draw_rows(rng, 1)[0][:, 0], n_terms=n_terms)


@check(points, weight=20)
def features(submission: Submission, case: Case) -> None:
    x, n_terms = case.x, case.n_terms
    found = submission.call("rbf_features", x, n_terms, returns=(len(x), n_terms))
    expected = reference.rbf_features(x, n_terms)
    mistakes = {
        "factorial-not-rooted": expected / np.sqrt([math.factorial(k) for k in range(n_terms)]),
        "terms-from-one": reference.rbf_features(x, n_terms + 1)[:, 1:],
    }
    expect_close(found, expected, "rbf_features(…)", mistakes=mistakes)
