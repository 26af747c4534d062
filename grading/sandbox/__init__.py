"""Run untrusted Python, one function call at a time.

The grader's side is `fork_server` and `process`. `server` and `confinement` run in the fork server, which never sees
a submission; the package `inside` runs confined. Both sides speak `wire`.
"""

import struct

MAX_OUTPUT_BYTES = 8000  # kept, of all that is printed
CONTROL = struct.Struct("<qd")  # all that the grader and its fork server say to each other: a number, and seconds
