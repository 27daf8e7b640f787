"""Where each item stands: its merged answer, who settled it, and the table of them all."""
