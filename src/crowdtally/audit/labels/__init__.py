"""The audit of merged labels, item by item."""
