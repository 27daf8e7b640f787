"""The report on a crowd's spans."""
