"""An expert's check of items drawn at random, which gives figures that do not rest on the model."""
