"""Train the model that a setting of explorer.toml describes, and say what came out."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

import reference_impl as svm

from . import plots, trained
from .plots import Label
from .trained import Machine

Facts = list[tuple[str, str]]
Scene = tuple[Callable[[Figure], None], str, Facts]

KERNELS: dict[str, trained.Kernel] = {
    "linear": svm.linear_kernel,
    "polynomial": partial(svm.polynomial_kernel, degree=3, gamma=0.1, r=1),
}


def explore(setting: Mapping[str, str], label: Label) -> Scene:
    """Return a function that draws the picture, its text alternative, and the facts to list beside it."""
    if setting["model"] == "hard":
        return _hard_margin(setting["samples"], label)
    if setting["model"] == "tube":
        return _tube(float(setting["C"]), float(setting["epsilon"]), label)
    kernel = trained.rbf(float(setting["gamma"])) if setting["kernel"] == "rbf" else KERNELS[setting["kernel"]]
    return _soft_margin(float(setting["C"]), kernel, label)


def _hard_margin(samples: str, label: Label) -> Scene:
    X, y = trained.separable_tumours()
    machine = trained.classifier(X, y, np.inf)
    if samples != "all":
        kept = machine.support if samples == "support" else ~machine.support
        machine = trained.classifier(X[kept], y[kept], np.inf)
    w = machine.beta @ machine.X
    facts = [
        _support_vectors(machine, label),
        (label("margin_width"), label("decimal", value=machine.margin_width)),
        ("w", label("pair", first=w[0], second=w[1])),
        ("b", label("decimal", value=machine.b)),
    ]
    alt = label("hard_alt", rows=len(machine.y), count=machine.support.sum(), width=machine.margin_width)
    return partial(_draw_classifier, machine, label, plots.SEPARABLE_TUMOURS, 5.5), alt, facts


def _soft_margin(C: float, kernel: trained.Kernel, label: Label) -> Scene:
    machine = trained.classifier(*trained.tumours(), C, kernel)
    training, validation = machine.accuracy, trained.accuracy(machine.y, trained.held_out_scores(machine))
    width = "margin_width" if kernel is svm.linear_kernel else "feature_margin_width"
    facts = [
        (label("training_accuracy"), label("percent", value=training)),
        (label("validated_accuracy"), label("percent", value=validation)),
        _support_vectors(machine, label),
        (label("free_vectors"), str(machine.free.sum())),
        (label(width), label("decimal", value=machine.margin_width)),
    ]
    alt = label("soft_alt", count=machine.support.sum(), training=training, validation=validation)
    return partial(_draw_classifier, machine, label, plots.ALL_TUMOURS, 3), alt, facts


def _tube(C: float, epsilon: float, label: Label) -> Scene:
    X, y = trained.radii()
    machine = trained.regression(X, y, C, epsilon)
    held_out = svm.out_of_fold_scores(
        X, y, np.arange(len(y)) % trained.FOLDS, lambda X, y: trained.regression(X, y, C, epsilon).score
    )
    facts = [
        _support_vectors(machine, label),
        (label("on_the_wall"), str(machine.free.sum())),
        (label("training_error"), label("decimal", value=np.abs(y - machine.score(X)).mean())),
        (label("validated_error"), label("decimal", value=np.abs(y - held_out).mean())),
    ]
    alt = label("tube_alt", epsilon=epsilon, count=machine.support.sum())
    return partial(plots.plot_tube, machine=machine, epsilon=epsilon, label=label), alt, facts


def _support_vectors(machine: Machine, label: Label) -> tuple[str, str]:
    return label("support_vectors"), label("share", count=machine.support.sum(), total=len(machine.y))


def _draw_classifier(machine: Machine, label: Label, window: plots.Window, size: float, figure: Figure) -> None:
    figure.set_figheight(5)
    plots.plot_classifier(figure.subplots(), machine, label, window, size)
    plots.name_features(figure, label)
    plots.add_legend(figure)
