"""From the searches' elites to one front, and what the user should know of it."""
