"""Grading reports and defence questions: stored as data, and rendered in each reader's language."""

from grading.reports.condensing import condense
from grading.reports.defence import Defence, RenderedQuestion, render_defence
from grading.reports.files import instance_npz, instance_source, report_figure
from grading.reports.messages import format_value, render_message
from grading.reports.rendering import (
    RenderedCause,
    RenderedCheck,
    RenderedReport,
    cause_title,
    line_location,
    render_report,
    symptom_title,
    table_as_text,
)
from grading.reports.report import Layer, Message, Point, Report, StoredFrame, StoredPlot, StoredTrace, Traced, message
from grading.reports.run import RenderedRun, RunResult, render_run
