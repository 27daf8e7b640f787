"""Spans: marked stretches of a document."""
