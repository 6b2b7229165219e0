"""Guided mode: a good form, for when there is no model."""
