"""The organiser's own checks of the result: a drawn sample, and screening to a certified recall."""
