"""Text, JSON and XML, read with the line numbers that errors need."""
