"""Word the rules that follow an exercise's statement: its tolerances, libraries and limits."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from grading.lessons.metrics import MARK_STEP, METRICS
from grading.sandbox.libraries import installed_versions, package_of
from grading.text import Bilingual, in_language, with_decimal_mark
from grading.text.translation import _

if TYPE_CHECKING:
    from grading.lessons.content import Exercise, Prediction

_DISPLAY_NAMES = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn"}


def with_rules(exercise: "Exercise", language: str) -> str:
    """Return the statement and its rules. One that gives the limits itself, as stored ones may, gets no others."""
    statement = exercise.statement[language]
    paragraphs = [[*_tolerances(exercise)]]
    for name, judging in exercise.judges.items():
        if judging.prediction:
            has_estimate = "estimate" in judging.returns
            paragraphs.append([*_model(f"`{name}(X, y)`", judging.prediction, has_estimate=has_estimate)])
            paragraphs.append([*_marks_of_model(judging.prediction)])
    if f"{exercise.limits.memory_mb} MB" not in statement:
        paragraphs += [[*_libraries(exercise)], [*_running(exercise)]]
    texts = [" ".join(in_language(sentence, language) for sentence in paragraph) for paragraph in paragraphs]
    if not any(texts):
        return statement
    heading = in_language(_("Rules"), language)
    return "\n\n".join([statement.rstrip(), f"## {heading}", *filter(None, texts)]) + "\n"


def _tolerances(exercise: "Exercise") -> Iterator[Bilingual]:
    if exercise.judged_by != "solution":
        return  # only its checks or tests know them
    compared: dict[float, list[str]] = {}
    for name in exercise.judged_functions:
        judging = exercise.judges.get(name)
        tolerance = judging.tolerance if judging else exercise.tolerance
        function, percent = f"`{name}`", _number(100 * tolerance)
        match judging.type if judging else "equals":
            case "equals":
                compared.setdefault(tolerance, []).append(function)
            case "minimises" if tolerance < 1e-6:
                yield _("%(function)s must reach the minimum. Any method and any tie will do.", function=function)
            case "minimises":
                yield _(
                    "%(function)s must come within %(percent)s%% of the minimum, by any method. A near miss earns up "
                    "to half its marks.",
                    function=function,
                    percent=percent,
                )
            case "gradient":
                yield _(
                    "Each gradient from %(function)s counts by itself, and may be off by %(percent)s%% of its largest "
                    "entry.",
                    function=function,
                    percent=percent,
                )
            case "satisfies":
                yield _("%(function)s earns marks for each condition that it always meets.", function=function)
    for tolerance, functions in compared.items():
        if tolerance:
            yield _(
                "The numbers from %(functions)s may be off by %(tolerance)s (a relative error, for floats above 1).",
                functions=_listed(functions),
                tolerance=_number(tolerance),
            )
        else:
            yield _("The results of %(functions)s must be exact.", functions=_listed(functions))


def _model(call: str, prediction: "Prediction", *, has_estimate: bool) -> Iterator[Bilingual]:
    if prediction.table:
        yield _(
            "%(call)s is given the rows of `%(file)s`: the column `%(target)s` as the Series `y`, and the others as "
            "the DataFrame `X`.",
            call=call,
            file=prediction.training_file.replace("`", "'"),
            target=prediction.target.replace("`", "'"),
        )
    if has_estimate:
        yield _("%(call)s returns a trained model, and your estimate of its score on new rows.", call=call)
    else:
        yield _("%(call)s returns a trained model.", call=call)
    if METRICS[prediction.metric].needs in ("scores", "probabilities"):
        yield _("The model’s `predict_proba` is asked about new rows, with the classes in sorted order.")
    else:
        yield _("The model’s `predict` is asked about new rows.")


def _marks_of_model(prediction: "Prediction") -> Iterator[Bilingual]:
    yield _(
        "The score is %(metric)s. Marks rise evenly, in steps of %(step)s%%, from none at %(baseline)s to full at "
        "%(goal)s.",
        metric=METRICS[prediction.metric].name,
        step=_number(100 * MARK_STEP),
        baseline=_number(prediction.baseline),
        goal=_number(prediction.goal),
    )
    if prediction.positive:
        yield _("The positive class is `%(name)s`.", name=prediction.positive.replace("`", "'"))
    yield _(
        "Reports show the score on one part of the held-out rows, and the marks come from another, so chasing small "
        "gains across attempts does not pay."
    )
    yield _(
        "The marks are halved if a row’s prediction depends on the other new rows, or if an estimate is the score on "
        "the training rows."
    )
    if prediction.estimate_within is not None:
        distance = _number(prediction.estimate_within)
        yield _("So they are if the estimate is off by more than %(distance)s.", distance=distance)


def _libraries(exercise: "Exercise") -> Iterator[Bilingual]:
    whole = [_DISPLAY_NAMES.get(name, name) for name in exercise.libraries if "." not in name]
    libraries = _listed([_("the standard library"), *whole])
    yield _("You may use %(libraries)s.", libraries=libraries)
    modules: dict[str, list[str]] = {}
    for name in exercise.libraries:
        if package_of(name) not in exercise.libraries:
            modules.setdefault(package_of(name), []).append(f"`{name.partition('.')[2]}`")
    for package, names in modules.items():
        library = _DISPLAY_NAMES.get(package, package)
        yield _("Of %(library)s you may use only %(modules)s.", library=library, modules=_listed(names))
    if exercise.forbidden:
        yield _("Your code may not call %(calls)s.", calls=", ".join(f"`{call}`" for call in exercise.forbidden))
    yield _("Grading uses %(versions)s.", versions=installed_versions())
    yield _("In grading, plots, progress bars and numba’s decorators are accepted and do nothing.")


def _running(exercise: "Exercise") -> Iterator[Bilingual]:
    yield _("Send the editor’s code, a `.py` file, a notebook, or a `.zip` of your modules.")
    if exercise.judged_by != "tests":  # tests may ask for a variable, and then the whole file runs
        yield _("Only the code that these functions need is run, so your tests can stay in the file.")
    limits = exercise.limits
    yield _(
        "The limits are %(call)s s of processor time a call, %(total)s s in all, %(memory)s MB and one thread.",
        call=_number(limits.call_seconds),
        total=_number(limits.total_seconds),
        memory=limits.memory_mb,
    )


def _number(value: float) -> Bilingual:
    text = f"{value:.12f}".rstrip("0").rstrip(".") if abs(value) >= 1e-9 else f"{value:g}"
    return Bilingual(text, with_decimal_mark(text, "pt-BR"))


def _listed(items: Sequence[str]) -> str:
    *first, last = items
    others = Bilingual(", ".join(first), ", ".join(in_language(item, "pt-BR") for item in first))
    return _("%(others)s and %(last)s", others=others, last=last) if first else last
