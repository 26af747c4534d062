"""Find why a function fails one of the built-in judges, with no help from the exercise's author."""
