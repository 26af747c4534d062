"""A course's people: the staff, students' accounts, and the export and erasure of their data."""
