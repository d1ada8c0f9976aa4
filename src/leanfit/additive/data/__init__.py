"""From a raw table to the rows, axes and basis that the search works on."""
