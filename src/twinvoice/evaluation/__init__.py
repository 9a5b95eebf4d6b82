"""Protocols, trials, conditions and the tests of the papers' claims."""
