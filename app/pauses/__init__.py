"""A lecture's pauses: an open question and a true/false block each."""
