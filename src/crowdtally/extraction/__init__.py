"""From mentions to facts: asking a crowd about concepts and relations, and applying its answers."""
