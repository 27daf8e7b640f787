"""An audit in words and pictures: its pages, its measures, and a paragraph for a paper."""
