"""Bare clients of other people's services. They know nothing of campaigns."""
