"""Documents with their spans."""
