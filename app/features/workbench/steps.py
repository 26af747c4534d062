"""What the step slider shows of a report's trace, in the reader's language."""

import re
from collections.abc import Mapping

from flask_babel import _

from app.core.pages.languages import language
from app.features.workbench.step_charts import Bars, Curve, Picture
from grading.lessons import Exercise
from grading.reports import Message, Report, StoredFrame, StoredTrace, format_value, render_message, render_report
from grading.reports.rendering import RenderedCause

MAX_LISTED = 4  # changes in one step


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
        self.picture = trace.plot and Picture(trace.plot, len(trace.frames), self.opening)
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

    def marks(self, index: int) -> list[dict[str, object]]:
        """Return a frame's marks for the editor. Those of the opening one include the lines of the cause."""
        frame = self.trace.frames[index]
        kinds = dict.fromkeys(self.lines(frame), "wrong-step" if frame.fault else "step")
        texts = {max(kinds): self.verdict(index)} if kinds and index == self.first_wrong else {}
        if index == self.opening and self.cause and self.cause.lines:
            return cause_marks(self.cause, kinds if frame.fault else {}, texts)
        return _marks(kinds, texts)


def cause_marks(
    cause: RenderedCause, kinds: Mapping[int, str] = {}, texts: Mapping[int, str] = {}
) -> list[dict[str, object]]:
    """Return the editor's marks for the lines of a cause, under those given by `kinds` and `texts`."""
    label = dict.fromkeys(cause.lines[-1:], f"{_('The cause')}: {cause.title}")
    return _marks({**dict.fromkeys(cause.lines, "error"), **kinds}, {**label, **texts})


def _marks(kinds: Mapping[int, str], texts: Mapping[int, str]) -> list[dict[str, object]]:
    return [{"line": line, "kind": kind, "text": texts.get(line, "")} for line, kind in kinds.items()]
