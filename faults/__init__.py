"""The fault run: real processes under traffic and faults, then a check of guarantees 1 to 8.

See docs/guarantees.md. Linux only.
"""
