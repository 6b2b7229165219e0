"""The vocabulary: messages, records, forms, tools, assistants and turns. No I/O."""
