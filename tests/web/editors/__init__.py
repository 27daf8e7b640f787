"""A package only so that its tests can share browsers, which close when the last one ends."""
