"""The report on a crowd's labels."""
