"""The report on merged ratings."""
