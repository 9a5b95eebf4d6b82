"""Each part beside its peer, in one run. `make bench` runs `python -m benchmarks`."""
