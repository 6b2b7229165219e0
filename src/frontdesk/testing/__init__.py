"""Simulators, a scripted model and a movable clock."""
