"""The worker's path: who reads what next, and what becomes of a reading."""
