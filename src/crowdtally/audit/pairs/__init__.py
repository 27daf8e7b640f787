"""The audit of a ranking."""
