"""Labels: answers to questions with a fixed set of classes."""
