"""Signal to frames."""
