"""Corrections to work that has been graded: keys, void statements and regrades."""
