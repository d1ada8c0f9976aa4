"""The exports of centiles: a module for each target."""
