"""Find, fetch, read and check audio, and cut it into segments."""
