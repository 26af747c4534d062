"""Forming the teams in which an exercise is done."""
