"""Questions that are asked only after certain answers to earlier ones."""
