"""The compiled search for least squares at degrees 1 to 5."""
