"""A message is answered: `lane` loads a `snapshot`, asks `respond` or `timers`, and hands the result to `commit`."""
