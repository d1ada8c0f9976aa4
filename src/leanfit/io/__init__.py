"""The ways in and out: reading tables, and saving, exporting, drawing and reporting models."""
