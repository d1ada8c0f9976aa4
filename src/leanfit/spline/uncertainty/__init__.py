"""The posterior over splines: intervals, and the average."""
