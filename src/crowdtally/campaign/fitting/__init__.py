"""Fitting the task's model in the background, and what the campaign does with each fit."""
