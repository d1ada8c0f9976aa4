"""The exports of a spline: a module for each target."""
