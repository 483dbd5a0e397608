"""An evaluation for readers, as one HTML page."""
