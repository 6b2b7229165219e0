"""Ingest, search, web search and citation checks."""
