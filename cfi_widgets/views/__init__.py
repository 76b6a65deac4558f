"""Results as payloads, static HTML, SVG, CSV and pages. Knows no widget."""
