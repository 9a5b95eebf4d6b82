"""Thin entry points. DVC stages, Hydra runs and commands call the same functions."""
