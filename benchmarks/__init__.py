"""Timings. Each module with a `main()` is one benchmark."""
