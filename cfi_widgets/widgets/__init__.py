"""The notebook widgets. They receive callbacks, never a model."""
