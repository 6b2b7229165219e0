"""The PERM assistant: cited answers on US labor certification, a member's cases and their deadlines."""
