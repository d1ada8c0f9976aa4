"""Integer look-up tables: their exports, pictures, report and command."""
