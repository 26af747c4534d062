"""The pages' Portuguese, in one `.po` file for each feature. `python -m app.translations` shows what they lack."""
