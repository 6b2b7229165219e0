"""What a turn may answer from, in either mode."""
