"""What the step slider shows of a report's trace, in the reader's language."""

import re
from typing import NamedTuple, TypedDict

from flask_babel import _

from app.core.pages.languages import language
from app.domain.content.snapshots import exercise_of
from app.features.workbench.step_charts import Bars, Curve, PlotChart
from grading.lessons import Exercise
from grading.reports import (
    Message,
    RenderedCause,
    Report,
    StoredFrame,
    StoredTrace,
    format_value,
    render_message,
    render_report,
)

MAX_LISTED = 4  # changes in one step


class LineMark(TypedDict):
    """A line that the editor highlights, and the text that it shows under it."""

    line: int
    kind: str
    text: str


class Stepper:
    """A trace with its charts. It opens at the first wrong step or, if none was proved, at the end."""

    def __init__(self, trace: StoredTrace, report: Report, exercise: Exercise, source: str) -> None:
        self.trace = trace
        self.cause = render_report(report, exercise, source, language()).cause
        self.source = source
        self._messages = exercise.messages
        self._last_line = source.rstrip("\n").count("\n") + 1
        self.first_wrong = next((index for index, frame in enumerate(trace.frames) if frame.fault), None)
        self.opening = len(trace.frames) - 1 if self.first_wrong is None else self.first_wrong
        self.bars = Bars(trace, self.opening)
        self.curve = Curve(trace, self.opening)
        self.picture = trace.plot and PlotChart(trace.plot, len(trace.frames), self.opening)
        self._names = [
            f"{variable.name}[{index}]" if variable.size > 1 else variable.name
            for variable in trace.variables
            for index in range(variable.size)
        ]

    def say(self, *texts: Message) -> str:
        said = " ".join(render_message(text, language(), self._messages) for text in texts)
        return re.sub(r"(?<!\w)-(?=\d)", "−", said).replace(" = ", "\xa0=\xa0")

    @staticmethod
    def number(value: float) -> str:
        return format_value(float(value), language()).replace("-", "−")

    @staticmethod
    def title(frame: StoredFrame) -> str:
        title: str = _("Step %(number)s", number=frame.number) if frame.number else _("The start")
        return _("The result") if frame.number is None else title

    def verdict(self, index: int) -> str:
        frame = self.trace.frames[index]
        if frame.fault:
            return str(_("First wrong step") if index == self.first_wrong else _("Wrong step"))
        return _("Right step") if frame.is_right else ""

    def changes(self, frame: StoredFrame) -> list[str]:
        """Describe a step's largest changes or, for a frame that is no step, its first values."""
        places = sorted(frame.before, key=lambda place: -abs(frame.values[place] - frame.before[place]))
        texts = [
            f"{self._names[place]}: {self.number(frame.before[place])} → {self.number(frame.values[place])}"
            for place in sorted(places[:MAX_LISTED])
        ]
        if not frame.number:
            places = [place for place, value in enumerate(frame.values) if value or len(frame.values) <= MAX_LISTED]
            texts = [f"{self._names[place]} = {self.number(frame.values[place])}" for place in places[:MAX_LISTED]]
            texts = texts or [f"{variable.name} = 0" for variable in self.trace.variables]
        return texts + [_("and %(count)s more", count=len(places) - MAX_LISTED)] * (len(places) > MAX_LISTED)

    def lines(self, frame: StoredFrame) -> list[int]:
        """Return the lines that wrote a frame. Their numbers come from the sandbox, and may be forged."""
        return sorted(line for line in frame.lines if 1 <= line <= self._last_line)

    def frames_by_lines(self) -> dict[tuple[tuple[int, ...], bool], list[int]]:
        """Group the frames by their lines and by whether they are wrong, since most steps share theirs."""
        groups: dict[tuple[tuple[int, ...], bool], list[int]] = {}
        for index, frame in enumerate(self.trace.frames):
            if lines := tuple(self.lines(frame)):
                groups.setdefault((lines, bool(frame.fault)), []).append(index)
        return groups

    def marks(self, index: int) -> list[LineMark]:
        """Return a frame's marks for the editor. Those of the opening one include the lines of the cause."""
        frame = self.trace.frames[index]
        kind = "wrong-step" if frame.fault else "step"
        marks = [LineMark(line=line, kind=kind, text="") for line in self.lines(frame)]
        if marks and index == self.first_wrong:
            marks[-1]["text"] = self.verdict(index)
        if not (index == self.opening and self.cause and self.cause.lines):
            return marks
        by_line = {mark["line"]: mark for mark in cause_marks(self.cause)}
        for mark in marks if frame.fault else []:
            under = by_line.get(mark["line"], mark)
            by_line[mark["line"]] = LineMark(line=mark["line"], kind=kind, text=mark["text"] or under["text"])
        return list(by_line.values())


def cause_marks(cause: RenderedCause) -> list[LineMark]:
    """Return the editor's marks for the lines of a cause. The last has its title."""
    marks = [LineMark(line=line, kind="error", text="") for line in cause.lines]
    if marks:
        marks[-1]["text"] = f"{_('The cause')}: {cause.title}"
    return marks


class Explanation(NamedTuple):
    """What the workbench shows of a failing report: its slider or, if it has none, its cause."""

    stepper: Stepper | None = None
    cause: RenderedCause | None = None


def explanation_of(stored_report: str, snapshot_id: str, source: str) -> Explanation:
    report = Report.model_validate_json(stored_report)
    exercise = exercise_of(snapshot_id)
    if report.trace:
        return Explanation(stepper=Stepper(report.trace, report, exercise, source))
    return Explanation(cause=render_report(report, exercise, source, language()).cause if report.cause else None)
