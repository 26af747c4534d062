"""Timed exams, drawn for each student from the questions and exercises of any lessons."""
