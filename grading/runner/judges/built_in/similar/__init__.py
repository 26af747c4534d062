"""Draw inputs like an author's fixed examples, so that a table of the examples' results does not pass."""
