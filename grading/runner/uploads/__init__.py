"""Turn an uploaded file into source code, and decide whether it is an attempt at the exercise.

This runs in the web process, so a student's code is parsed only through `grading.source.isolated`.
"""
