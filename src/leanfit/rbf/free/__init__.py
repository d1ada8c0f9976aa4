"""The search for networks whose centres and widths are all fitted."""
