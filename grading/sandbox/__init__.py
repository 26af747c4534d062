"""Run untrusted Python, one function call at a time.

The grader's side is `fork_server` and `process`. `server` and `confinement` run in the fork server, which never sees
a submission; `child`, `parsing` and `selection` run confined. Both sides speak `wire`.
"""
