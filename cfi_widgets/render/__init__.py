"""Results as static HTML, SVG and CSV."""
