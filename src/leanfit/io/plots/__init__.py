"""The picture of a front, and the look that all pictures share, drawn with matplotlib."""
