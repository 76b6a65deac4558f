"""Many rows through the engine: one loop, its checkpoint, its executors and its kinds of work."""
