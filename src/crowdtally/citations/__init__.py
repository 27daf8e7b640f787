"""Jobs on the records of a literature search: duplicates, and the PRISMA flow diagram."""
