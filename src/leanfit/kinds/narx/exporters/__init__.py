"""The exports of a dynamic model: a module for each target."""
