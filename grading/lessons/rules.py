"""Word the rules that follow an exercise's statement: its tolerances, libraries and limits."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from grading.sandbox.libraries import installed_versions, package_of
from grading.text import Bilingual, in_language, with_decimal_mark
from grading.text.translation import _

if TYPE_CHECKING:
    from grading.lessons.content import Exercise

_DISPLAY_NAMES = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn"}


def with_rules(exercise: "Exercise", language: str) -> str:
    """Return the statement and its rules. One that gives the limits itself, as stored ones may, gets no others."""
    statement = exercise.statement[language]
    paragraphs = [[*_tolerances(exercise)]]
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
    yield _("Plots, progress bars and numba’s decorators are accepted and do nothing.")


def _running(exercise: "Exercise") -> Iterator[Bilingual]:
    yield _("Hand in a `.py` file, a notebook, or a `.zip` of your modules.")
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
    text = f"{value:.12f}".rstrip("0").rstrip(".") if value >= 1e-9 else f"{value:g}"
    return Bilingual(text, with_decimal_mark(text, "pt-BR"))


def _listed(items: Sequence[str]) -> str:
    *first, last = items
    others = Bilingual(", ".join(first), ", ".join(in_language(item, "pt-BR") for item in first))
    return _("%(others)s and %(last)s", others=others, last=last) if first else last
