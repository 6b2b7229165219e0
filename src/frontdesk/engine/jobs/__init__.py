"""Stored work that needs no order: alerts, effects, downloads, summaries and geocoding. Begin with `lane`."""
