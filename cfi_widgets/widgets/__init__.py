"""The notebook widgets. They receive engine, never a model."""
