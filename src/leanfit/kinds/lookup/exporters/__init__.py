"""A look-up table's exports, a module for each target."""
