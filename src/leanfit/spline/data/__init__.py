"""The rows, checked, sorted and summarised, with the prior and the constraints."""
