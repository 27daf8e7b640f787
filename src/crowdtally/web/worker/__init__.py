"""What workers use: their pages, and the JSON API."""
