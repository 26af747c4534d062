"""Complete the settings of the judge *predicts* from its [judge.FUNCTION] table, and check its private table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from grading.lessons.content import Prediction
from grading.lessons.data_tables import read_table
from grading.lessons.exercise_tables import JudgeTable
from grading.lessons.held_out import PRIVATE_FOLDER, split_table, written
from grading.lessons.metrics import METRICS
from grading.text import Bilingual, LessonError
from grading.text.translation import _

MIN_ROWS = 10  # in each part
MAX_CLASSES = 100

FieldError = Callable[[str, Bilingual], LessonError]  # from a field of the table, and what is wrong with it


def prediction_settings(folder: Path, table: JudgeTable, error: FieldError) -> Prediction:
    """Return the settings, or raise LessonError."""
    if table.metric not in METRICS:
        raise error("metric", _("must be one of: %(names)s", names=", ".join(METRICS)))
    if table.baseline is None or table.goal is None:
        raise error("goal" if table.goal is None else "baseline", _("is missing"))
    metric = METRICS[table.metric]
    if metric.is_loss and table.goal >= table.baseline:
        raise error("goal", _("must be below the baseline, since a lower %(metric)s is better", metric=metric.name))
    if not metric.is_loss and not table.baseline < table.goal <= 1:
        raise error("goal", _("must be above the baseline, and at most 1"))
    if table.positive is not None and table.metric != "f1":
        raise error("positive", _("applies only to F1"))
    if bool(table.table) != bool(table.target):
        raise error("target" if table.table else "table", _("is missing"))
    prediction = Prediction(
        **table.model_dump(include={"metric", "baseline", "goal", "table", "target", "training_share"}),
        positive=written(table.positive),
        estimate_within=table.tolerance,
    )
    return _fitted_to_table(folder, prediction, error) if table.table else prediction


def _fitted_to_table(folder: Path, prediction: Prediction, error: FieldError) -> Prediction:
    """Return the settings with the target and the positive class as the table spells them."""
    file = folder / PRIVATE_FOLDER / prediction.table
    if file.name != prediction.table or not file.is_file():
        place = f"{PRIVATE_FOLDER}/{prediction.table}"
        raise error("table", _("there is no %(file)s; the table goes there, where students cannot get it", file=place))
    data = file.read_bytes()
    for attached in folder.glob("*.[cC][sS][vV]"):
        if attached.name == prediction.training_file:
            raise LessonError.at(attached, "", _("has the name under which students get the training rows"))
        if attached.is_file() and attached.read_bytes() == data:
            raise LessonError.at(attached, "", _("is a copy of the private table, and students can download it"))
    try:
        table = read_table(data, prediction.target)
    except ValueError as problem:
        raise LessonError.at(file, "", problem.args[0]) from None
    try:
        prediction = prediction.model_copy(update={"target": table.column_named(prediction.target)})
    except ValueError as problem:
        raise error("target", problem.args[0]) from None
    labels: list[list[Any]] = [part.columns[prediction.target] for part in split_table(folder, prediction)]
    if problem_found := labels_problem(labels, prediction):
        raise LessonError.at(file, "", problem_found)
    classes = [written(label) for label in sorted(set(labels[0]))] if prediction.metric == "f1" else []
    if not prediction.positive:
        return prediction.model_copy(update={"positive": classes[1] if len(classes) == 2 else ""})
    for name in classes:
        if name.casefold() == prediction.positive.casefold():
            return prediction.model_copy(update={"positive": name})
    raise error("positive", _("must be one of: %(names)s", names=", ".join(classes)))


def labels_problem(parts: list[list[Any]], prediction: Prediction) -> Bilingual | None:
    """Return why the metric cannot be measured on these labels of the three parts, if it cannot."""
    metric = METRICS[prediction.metric]
    distinct = {label for part in parts for label in part}
    if min(map(len, parts)) < MIN_ROWS:
        return _("has too few rows: training and each held-out part need %(count)s", count=MIN_ROWS)
    if len(distinct) == 1:
        return _("its target has only one value")
    if not metric.is_for_classes:
        is_text = any(isinstance(label, str) for label in distinct)
        return _("its target is text, and %(metric)s needs numbers", metric=metric.name) if is_text else None
    if len(distinct) > MAX_CLASSES:
        return _(
            "its target has %(count)s values, and %(metric)s needs classes", count=len(distinct), metric=metric.name
        )
    for rare in sorted(map(written, distinct - set.intersection(*map(set, parts)))):
        return _("the class %(name)s is too rare to be in training and in both held-out parts", name=rare)
    return None
