"""The lesson format: read a lesson's folder, and draw its figures."""

from grading.lessons.content import MAX_CRITERIA, Exercise, Lesson, MarkedPart, Mistake, Pause
from grading.lessons.data_tables import DataTable, read_table
from grading.lessons.exercise_files import solution_source
from grading.lessons.exercise_tables import PLAIN_LIBRARIES
from grading.lessons.explorer import Exploration, explore, normalise_setting
from grading.lessons.field_specs import FieldSpec, form_fields
from grading.lessons.figures import draw_figure, render_svg
from grading.lessons.format import LessonFile, PauseFields
from grading.lessons.held_out import PRIVATE_FOLDER, attached_file
from grading.lessons.images import IMAGE_TYPES, BadImage, Images, image_name
from grading.lessons.judged_functions import FORMULAS
from grading.lessons.loading import exercise_readers, load_lesson, pause_order, read_lesson
from grading.lessons.metrics import METRICS
from grading.lessons.signatures import Signature, read_signatures
from grading.lessons.starters import SiteUrls, client_cell, starter_notebook, starter_script
from grading.lessons.trust import trusted_version
from grading.lessons.typed_calls import example_call
from grading.lessons.versions import files_of_lesson
