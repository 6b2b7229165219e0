"""Answers from sources: what is fetched for a turn, and the check of what the model makes of it."""
