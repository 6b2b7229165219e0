"""The one way to call a model. pydantic-ai is imported only once a model is configured."""
