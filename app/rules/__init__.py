"""Setting the rules: of the course, of each item, and for one student."""
