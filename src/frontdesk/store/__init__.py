"""All SQL and media files. Each module holds the operations on one kind of thing; `Store` runs them."""
