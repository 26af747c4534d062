"""What a lesson teaches around its pauses: its own page, figures and explorer."""
