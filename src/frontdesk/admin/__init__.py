"""Administration: the operations that the console and the commands share."""
