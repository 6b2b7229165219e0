"""Conversation tests: scripts played through the real engine, in a store that is thrown away."""
