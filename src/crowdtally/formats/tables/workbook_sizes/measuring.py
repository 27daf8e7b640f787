"""Sending each part of a workbook to what can measure it."""

import io
from zipfile import ZipFile, ZipInfo

from crowdtally import notices
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import check_size
from crowdtally.formats.tables.workbook_sizes import ods, xls, xlsb, xlsx
from crowdtally.formats.tables.workbook_sizes.meter import Meter


def measured_workbook(source: Source) -> bytes:
    """Return a workbook that is safe to open, or refuse it for passing a limit."""
    meter, size = Meter(source), source.path.stat().st_size
    meter.check_part(size)
    data = source.path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        xls.measure(data, meter)
        return data
    if not data.startswith(b"PK"):
        raise ValueError("not a workbook")
    with ZipFile(io.BytesIO(data)) as archive:
        check_size(source.path, sum(part.file_size for part in archive.infolist()), packed=size)
        for part in archive.infolist():
            meter.check_part(part.file_size)
            part.file_size += 1  # One that is longer than it says now fails its checksum.
        if {"content.xml", "mimetype"} <= set(archive.namelist()):
            return _open_document(archive, meter)
        _measure_excel(archive, meter)
    return data


def _open_document(archive: ZipFile, meter: Meter) -> bytes:
    with ZipFile(copy := io.BytesIO(), "w") as measured:
        for name in ("mimetype", "META-INF/manifest.xml"):
            measured.writestr(name, archive.read(name))
        measured.writestr("content.xml", ods.measured_content(archive.read("content.xml"), meter))
    return copy.getvalue()


def _measure_excel(archive: ZipFile, meter: Meter) -> None:
    """A sheet may have any name, so it is told by what it holds."""
    shared = [part for part in archive.infolist() if "sharedstrings." in part.filename.lower()]
    lengths = [n for part in shared for n in _string_lengths(archive, part, meter)]
    for part in archive.infolist():
        if part in shared:
            continue
        content = archive.read(part)
        if b"\x94\x01\x10" in content and part.filename.lower().endswith(".bin"):
            xlsb.measure_sheet(content, lengths, meter)
        elif b"sheetData" in content and content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            xlsx.measure_sheet(io.BytesIO(content), lengths, meter)


def _string_lengths(archive: ZipFile, part: ZipInfo, meter: Meter) -> list[int]:
    if part.filename.lower().endswith(".bin"):
        return xlsb.string_lengths(archive.read(part))
    with archive.open(part) as file:
        (strings := xlsx.SharedStrings(meter)).walk(file)
    if strings.scripts:
        message = f"Superscripts that are read as plain text, 10⁶ as 106: {strings.scripts:,}."
        notices.warn(f"{message} Where that matters, retype them as in 10^6.", meter.source.path)
    return strings.lengths
