"""The exports of a network: a module for each target."""
