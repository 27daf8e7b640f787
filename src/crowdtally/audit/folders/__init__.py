"""The folders that the `audit` commands keep: sheets going out, and answers coming back."""
