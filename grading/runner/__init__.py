"""Read an upload, and run an exercise's checks on it.

An upload goes through `uploads`, `execution` and `judges`, then `diagnosis` if it fails or `defence` if it passes.
"""

from grading.runner.grader import Grader, GraderFault, SandboxUnavailable
from grading.runner.judges.seeds import DEFAULT_SEED, PUBLIC_SEED, seed_for
from grading.runner.uploads.attempts import UploadedCode
from grading.runner.uploads.notebook_view import NotebookView
from grading.runner.uploads.reading import MAX_CODE_BYTES, MAX_NOTEBOOK_BYTES, UploadRefused, is_script, read_upload
from grading.sandbox.fork_server import Interrupted
