"""Scripts that measure leanfit beside its peers: ``python -m benchmarks.NAME DATA``."""
