"""Score files to tables, figures and the page."""
