"""The fields of an exercise that is judged by its solution."""

from flask_babel import _

from grading.lessons import METRICS, PLAIN_LIBRARIES, FieldSpec

# The fields of a [judge.FUNCTION] table that apply to each type of judge.
JUDGE_FIELDS = {
    "equals": ("tolerance", "only_examples"),
    "minimises": ("tolerance", "returns", "same_shape", "only_examples"),
    "gradient": ("tolerance", "returns", "of", "only_examples"),
    "satisfies": ("condition", "returns", "same_shape", "only_examples"),
    "predicts": ("table", "target", "metric", "baseline", "goal", "positive", "training_share", "tolerance"),
}


def solution_slots(*, has_predictions: bool) -> list[FieldSpec]:
    """Return the fields that follow the task."""
    return [
        FieldSpec(
            "solution",
            "code",
            _("Model solution"),
            _("The starter is made from its signatures and docstrings."),
            height=8,
        ),
        FieldSpec("judge", "rows", _("Judge"), rows=_judge_slots(), row_has_id=True),
        FieldSpec(
            "script",
            "code",
            _("The judge's lines"),
            _("Replace each “...”. A function takes the arguments and results that it names, and np is defined."),
            height=4,
        ),
        FieldSpec(
            "examples",
            "lines",
            _("Example calls, one on each line"),
            _("Such as predict(np.array([[1, 2], [3, 4]]), k=1). Margem draws further inputs like them."),
            height=3,
        ),
        FieldSpec(
            "other", "rows", _("Other right solution"), rows=[FieldSpec("code", "code", _("Its code"), height=6)]
        ),
        FieldSpec("mistake", "rows", _("Wrong solution"), rows=_mistake_slots(), row_has_id=True),
        FieldSpec(
            "libraries",
            "lines",
            _("Libraries, one on each line"),
            _("Add sklearn to allow scikit-learn, or just a module of it, such as sklearn.metrics."),
            height=4,
            is_rare=True,
            default=[*PLAIN_LIBRARIES, *(["sklearn"] if has_predictions else [])],
        ),
        FieldSpec(
            "inputs",
            "code",
            _("Generator of inputs"),
            _("def inputs(rng), which yields tuples of arguments. Margem then draws no inputs of its own."),
            height=5,
            is_rare=True,
        ),
        FieldSpec("tolerance", "number", _("Tolerance"), _("Left empty, it is 0.000001."), is_rare=True),
        FieldSpec("summary", "text", _("One-line summary"), is_rare=True),
        FieldSpec(
            "functions",
            "lines",
            _("Required functions, one on each line"),
            _("Left empty, they are those that the examples and the generator call."),
            is_rare=True,
        ),
        FieldSpec("marked_share", "number", _("Share that staff mark"), _("From 0 to 1, such as 0.3."), is_rare=True),
        FieldSpec("criterion", "rows", _("Criterion"), rows=_criterion_slots(), row_has_id=True, is_rare=True),
    ]


def _criterion_slots() -> list[FieldSpec]:
    return [
        FieldSpec("text", "text", _("Criterion")),
        FieldSpec("points", "number", _("Points"), default=1),
    ]


def _judge_slots() -> list[FieldSpec]:
    """Return the fields of all the types, so that a page that shows another type still merges field by field."""
    title = FieldSpec("title", "text", _("The condition, as students read it"))
    return [
        FieldSpec("type", "pick", _("Judge"), default="equals", choices=tuple(JUDGE_FIELDS)),
        FieldSpec("condition", "rows", _("Condition"), rows=[title], row_has_id=True),
        FieldSpec("table", "line", _("Table")),
        FieldSpec("target", "line", _("Column to predict")),
        FieldSpec("metric", "pick", _("Metric"), choices=tuple(METRICS)),
        FieldSpec("baseline", "number", _("Baseline"), _("This score earns nothing.")),
        FieldSpec("goal", "number", _("Goal"), _("This score earns full marks.")),
        FieldSpec(
            "tolerance",
            "number",
            _("Tolerance"),
            _("Left empty: 0.01 of a cost, 0.0001 of a gradient, any error in a model's own estimate."),
            is_rare=True,
        ),
        FieldSpec("returns", "lines", _("Names of the results, one on each line"), is_rare=True),
        FieldSpec("of", "lines", _("Argument of each gradient, one on each line"), is_rare=True),
        FieldSpec("positive", "line", _("Positive class, for F1"), is_rare=True),
        FieldSpec("training_share", "number", _("Share of the rows for training"), is_rare=True),
        FieldSpec(
            "only_examples",
            "flag",
            _("Only the examples: draw no inputs, though a table of their results then passes"),
            is_rare=True,
            default=False,
        ),
    ]


def _mistake_slots() -> list[FieldSpec]:
    return [
        FieldSpec("code", "code", _("Its code"), height=6),
        FieldSpec("title", "text", _("Name of the mistake")),
        FieldSpec("advice", "text", _("Advice for whoever makes it"), height=2),
    ]
