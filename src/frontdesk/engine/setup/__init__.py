"""The configuration, built into deployments and lines."""
