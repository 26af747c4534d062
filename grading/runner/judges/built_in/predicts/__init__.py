"""The judge *predicts*: a function trains a model, which is scored on rows that students never get."""
