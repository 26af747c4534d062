"""Tools for the people who write lessons: start, import, check and export one."""

from grading.authoring.check import check_lesson
from grading.authoring.folders import id_for_folder, lesson_files, write_example, write_folder
from grading.authoring.imported import Imported, Remark, names_by_reason, summarise_import
from grading.authoring.importing import MAX_IMPORT_BYTES, import_file, import_replacement
from grading.authoring.key_suggestions import KeySuggestion, suggest_key
from grading.authoring.moodle import Exported, export_to_moodle
from grading.authoring.runs import run_digests
from grading.authoring.text_checks import text_problems
from grading.authoring.unkeyed import open_prompts, statements_of, statements_without_key
