"""Records of searches: their sources, and the studies that their duplicates are joined into."""
