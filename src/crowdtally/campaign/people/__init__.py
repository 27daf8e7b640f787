"""Workers and the organiser: who may come in, and who they are."""
