"""Load models, and run them in batches on a device without touching the user's copy."""
