"""From a caller's frames to one validated table of labels."""
