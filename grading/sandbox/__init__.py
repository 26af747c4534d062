"""Run untrusted Python, one function call at a time.

The grader uses `fork_server` and `process`. `server` and `confinement` run in the fork server, which never sees a
submission. The package `inside` runs in the confined child. Grader and child exchange the messages of `wire`.
"""

import struct

MAX_OUTPUT_BYTES = 8000  # how much of a submission's printed output is kept
MAX_VALUE_CHARACTERS = 4000  # of the value of a typed call
MAX_PLOTS = 6
MAX_PLOT_PIXELS = 1000  # on each side
CONTROL = struct.Struct("<qd")  # a message between the grader and its fork server: an integer, and seconds
