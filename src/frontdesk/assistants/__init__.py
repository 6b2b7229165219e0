"""The built-in assistants, written against the public API alone."""
