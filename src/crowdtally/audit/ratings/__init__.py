"""An expert's check of merged ratings."""
