"""One module for each paper, one for our own systems, and one for all other systems."""
