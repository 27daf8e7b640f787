"""The report on comparisons."""
