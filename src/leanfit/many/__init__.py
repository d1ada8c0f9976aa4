"""Fitting many data sets at once, on threads, processes or a cluster."""
