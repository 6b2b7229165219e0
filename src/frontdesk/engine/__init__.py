"""The way of a message: inbox, turn, commit, outbox."""
