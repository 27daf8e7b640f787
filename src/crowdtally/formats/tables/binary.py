"""An ordinary table in a workbook or in Parquet. Spans are read from these, but not written."""

from dataclasses import replace

from crowdtally.formats.tables import plain as plain_table

FORMAT = replace(plain_table.FORMAT, write=None)
