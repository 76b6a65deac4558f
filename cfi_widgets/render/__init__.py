"""Results as static HTML."""
