"""When work runs: `local` in one process, or `cluster` in several, which needs the `postgres` extra."""
