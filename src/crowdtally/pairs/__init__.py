"""Comparisons in pairs: their table, model, scores, report and task."""
