"""Several processes on one PostgreSQL database. Imported only then: it needs the `postgres` extra."""
