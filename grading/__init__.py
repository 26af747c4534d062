"""How work is judged, for any lesson. Only `grading.api` is public."""
