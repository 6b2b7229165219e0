"""A message arrives, by webhook, `polling` or `local_chat`, and `arrivals` stores it."""
