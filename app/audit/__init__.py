"""The record of every change to a grade or a rule."""
