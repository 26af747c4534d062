"""Render a submission for the client, as HTML and as text.

The server does the rendering, so that a client saved long ago still shows the current report.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from flask import render_template
from flask_babel import _

from app.core.pages.languages import language, plain
from app.domain.content.snapshots import exercise_of
from app.domain.courses.items.access import is_installed
from app.domain.courses.members.access import course, member
from app.domain.courses.rules.grades import Grade
from app.domain.grades.gradebook.book import visible_transcript
from app.domain.work.submissions.models import CodeSubmission, Result
from app.domain.work.submissions.presentation import check_figure
from app.domain.work.submissions.progress import progress_for_reader
from app.domain.work.submissions.sharing import owners_of
from app.features.api import documents, sections
from app.features.api.source_map import SourceMap
from grading.reports import Report, condense, instance_source, render_report, table_as_text

MARKS = {"passed": "✓", "failed": "✗", "skipped": "–"}


@dataclass
class Display:
    """The parts of a report, in the order in which they are shown."""

    verdict: sections.VerdictSection
    causes: Sequence[sections.ReportSection] = ()
    instance: sections.ReportSection | None = None
    evidence: Sequence[sections.ReportSection] = ()
    failing: str | None = None  # Python that makes the instance, and repeats the calls
    picture: bytes | None = None
    picture_alt: str | None = None  # set as soon as a picture is expected


def _findings(submission: CodeSubmission, result: Result, source_map: SourceMap, grade: Grade) -> Display:
    exercise = exercise_of(result.snapshot_id)
    stored = Report.model_validate_json(result.report)
    whole = render_report(source_map.renumbered(stored, exercise), exercise, submission.source, language())
    report = condense(whole, language())
    shown = Display(sections.verdict(submission, result.score, report, grade))
    shown.causes = list(sections.causes(report))
    shown.evidence = list(sections.evidence(report))
    if check := sections.failing_check(report):
        shown.instance = sections.instance_section(report, check)
        shown.failing = (instance_source(stored, check.id) if check.has_instance else "") + check.code
    pictured = report.cause.result if report.cause and report.cause.result.has_figure else check
    if pictured and pictured.has_figure and is_installed(submission.item):
        drawing = check_figure(submission, result, pictured.id)
        shown.picture = drawing.content
        shown.picture_alt = None if drawing.failed else pictured.figure_alt
    return shown


def _section_as_text(section: sections.ReportSection, source_map: SourceMap) -> str:
    rows = [section.title and f"== {section.title}"]
    for check in section.checks:
        rows += [f"{MARKS[check.status]} {check.title}", check.message and f"  {check.message}"]
    rows += section.texts
    for line in section.lines:
        rows += [f"{source_map[line].label}:"]
        rows += [
            f"{'>' if is_target else ' '}{number:4}  {text}" for number, text, is_target in source_map.excerpt(line)
        ]
    for table in section.tables:
        rows += table_as_text(table)
    return "\n".join(filter(None, [*rows, section.code.rstrip()]))


def _as_text(shown: Display, source_map: SourceMap, footer: str) -> str:
    opening = f"{shown.verdict.mark}  {shown.verdict.title}\n{' '.join(shown.verdict.remarks)}"
    parts = filter(None, (*shown.causes, shown.instance, *shown.evidence))
    return "\n\n".join([opening, *(_section_as_text(section, source_map) for section in parts), footer])


def display_of(submission: CodeSubmission, source_map: SourceMap, seen: str | None) -> documents.Document:
    """Return a submission's display document. If its state is the one that the client has `seen`, return only that."""
    progress = progress_for_reader(submission)
    result = submission.result
    state = f"{result and result.id}-{submission.set_aside}-{progress.place}-{progress.step}"
    if state == seen:
        return {"state": state}
    item = submission.item
    document = documents.submission(submission)
    student_id = submission.user_id if member().is_staff else member().user_id  # a partner has a grade of their own
    grade = visible_transcript(course(), student_id, [item]).grades[item.id]
    if result:
        shown = _findings(submission, result, source_map, grade)
    else:
        shown = Display(sections.no_verdict(submission, progress))
    facts = [plain(item.title), ", ".join(owner.name for owner in owners_of(submission))]
    if not member().is_staff:
        facts += [_("%(used)s of %(attempts)s attempts used", used=grade.used, attempts=grade.rules.attempts)]
    is_drawing = shown.picture_alt is not None and shown.picture is None
    footer = {"facts": " · ".join(facts), "url": document["url"]}
    encoded = shown.picture and base64.b64encode(shown.picture).decode()
    return {
        "state": f"{state}-drawing" if is_drawing else state,
        "complete": document["status"] != "queued" and not (progress.step or is_drawing),
        "submission": document,
        "html": render_template(
            "api/display.html", shown=shown, source_map=source_map, marks=MARKS, encoded=encoded, **footer
        ),
        "text": _as_text(shown, source_map, "\n".join(footer.values())),
        "picture": shown.picture and shown.picture.decode(),
        "failing": shown.failing,
    }
