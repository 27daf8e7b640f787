"""Models as workers: a chat model or a tagger takes part in a campaign through the workers' API."""
