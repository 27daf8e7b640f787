"""Finding the concepts of a vocabulary that a mention may name."""
