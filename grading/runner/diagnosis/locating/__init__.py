"""Locate a fault: find a line whose edit makes every check pass.

Thousands of edits are screened on tiny cases, for a few milliseconds each. Those that help are then proved: run on the
graded cases, and on fresh ones in a fresh process. Only a proved edit is reported; the rest just orders the search.
"""
