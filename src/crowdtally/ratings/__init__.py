"""Ratings on ordered scales: their table, model, scores, report and task."""
