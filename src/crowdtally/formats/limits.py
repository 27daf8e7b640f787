"""How much a file may hold. Each limit is far above real use, and docs/files.md lists them."""

FILE_BYTES = 8 * 2**30
"""A text file, after it is unpacked."""

EXPANSION = 250
"""How many times its packed size a gzip file, a workbook or Parquet may unpack to..."""

EXPANSION_FREE_BYTES = 32 * 2**20
"""...once it has passed this size."""

TREE_BYTES = 2**30
"""A JSON value, a record of XML or a sheet, each of which is held whole."""

DEPTH = 100
"""Levels of nesting in JSON, XML and BibTeX."""

RECORD_ELEMENTS = 2_000_000
"""Elements in one record of XML."""

COLUMNS = 20_000

HEADER_ROWS = 100
"""How far down a table its header may be."""

SHEET_CELLS = 50_000_000
"""Rows times columns, empty cells included, in a table that is made from JSON."""

WORKBOOK_CELLS = 10_000_000
"""The same for all of a workbook's sheets, in which even an empty cell takes up to 100 bytes."""

PARQUET_CELLS = 1_000_000_000

DOCUMENT_CHARACTERS = 5_000_000

CLASSES = 1_000
"""Distinct labels for one question."""

LABEL_CHARACTERS = 1_000
"""The mean length of one question's classes."""

PMIDS = 100_000

FIELD_COLUMNS = 1_000
"""Fields of citations that get a column each in a table that is written. The rest share one."""

PADDING = 10_000
"""Characters that a BioC document's offsets may skip, beyond the length of its text."""

CHOICES = 200
"""Options in a question where several may be chosen."""
