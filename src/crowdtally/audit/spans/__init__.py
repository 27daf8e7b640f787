"""The audit of merged spans, by whole documents."""
