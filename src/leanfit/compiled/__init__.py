"""All that touches numba: its options, its cache, and what kernels call but cannot write."""
