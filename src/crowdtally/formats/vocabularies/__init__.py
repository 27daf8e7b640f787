"""The files that hold a vocabulary."""
