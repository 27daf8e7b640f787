"""Ratings: steps on an ordered scale, and sliders."""
