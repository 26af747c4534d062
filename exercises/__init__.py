"""The built-in lessons, one folder each. They are loaded by path, like any other lesson."""
