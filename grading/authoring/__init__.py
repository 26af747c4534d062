"""Tools for the people who write lessons: start, import, check and export one."""
