"""The model APIs: one module per wire format, all answered by one script."""
