"""Assistants that talk to customers."""
