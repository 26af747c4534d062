"""A student's home page in a course."""
