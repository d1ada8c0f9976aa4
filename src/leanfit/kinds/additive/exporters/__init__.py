"""The exports of an additive model: a module for each target."""
