"""From a file's bytes to its text: gzip, byte order marks and encodings."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from charset_normalizer import from_bytes

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits

_BLOCK = 2**20
_GZIP = b"\x1f\x8b"
_TEXT_NAME = re.compile(r"(?i)\.(txt|text|md|ann|jsonl?)(\.gz)?$")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MOST_NOISE = 0.3  # Tables have more symbols than prose: the usual 0.2 refuses a column of €5.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""")
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xe9\xef][\x80-\xbf]{2}|\xf0\x9f")
_SAVE_AGAIN = "Save it as UTF-8, or name its encoding with --encoding."


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """Return a file's text, however it was saved. Its line ends are left as they are."""
    return "".join(read_pieces(path, encoding or find_encoding(path)))


def read_blocks(path: StrPath) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked if it is gzip, and refuse it once it passes the limits."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise InputError("This is not an ordinary file.", "Name a saved file.", source=path)
        with Path(path).open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP else file
            size = 0
            while block := stream.read(_BLOCK):
                size += len(block)
                check_size(path, size, packed=file.tell())
                yield block
    except FileNotFoundError:
        raise InputError("There is no such file.", "Check its name.", source=path) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        problem = "This gzip file is damaged or cut short."
        raise InputError(problem, "Copy it again.", source=path) from error
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: StrPath, error: OSError) -> InputError:
    """Explain why the system would not open a file."""
    problem = f"This file cannot be read ({error.strerror})."
    return InputError(problem, "Check its name and permissions.", source=path)


def check_expansion(path: StrPath, size: int, *, packed: int) -> None:
    """Refuse content of `size` bytes that came from too few `packed` bytes."""
    if size > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * packed):
        raise InputError(
            f"This unpacks to more than {limits.EXPANSION} times its size, the limit.",
            "If you trust it, unpack it yourself or save it as CSV.",
            source=path,
        )


def check_size(path: StrPath, size: int, *, packed: int) -> None:
    """Refuse text of `size` bytes, unpacked from `packed` bytes, that passes the limits."""
    check_expansion(path, size, packed=packed)
    if max(size, packed) > limits.FILE_BYTES:
        raise InputError(
            f"This holds more than {limits.FILE_BYTES >> 30} GB of text, the limit.",
            "Split it, or save it as Parquet.",
            source=path,
        )


def check_folder(folder: Path, paths: Iterable[Path]) -> None:
    """Hold a folder's texts together to the limits of one file, since they are read together."""
    size = packed = 0
    for path in paths:
        if _TEXT_NAME.search(path.name) and path.is_file():
            with suppress(OSError), path.open("rb") as file:  # Its reader will report it.
                length = path.stat().st_size
                size += sum(map(len, read_blocks(path))) if file.read(2) == _GZIP else length
                packed += length
            check_size(folder, size, packed=packed)


def read_pieces(path: StrPath, encoding: str) -> Iterator[str]:
    """Yield a file's text piece by piece, without its byte order mark."""
    try:
        "".encode(encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        remedy = "Give --encoding a name such as utf-8, cp1252 or shift_jis."
        raise InputError(f"There is no encoding called {encoding!r}.", remedy) from None
    line = 1
    try:
        for index, block in enumerate(read_blocks(path)):
            if not index:  # A file that is too long even as it lies need not be read to its end.
                check_size(path, 0, packed=Path(path).stat().st_size)
            piece = decoder.decode(block)
            yield piece if index else piece.lstrip("\ufeff")
            line += piece.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        problem = f"The text here is not valid {encoding}."
        raise InputError(problem, _SAVE_AGAIN, source=path, line=line) from error


def split_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Yield lines without their ends. LF, CRLF and CR end a line, and nothing else does."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    pending: list[str] = []
    for piece in pieces:
        *lines, rest = line_ends.decode(piece).split("\n")
        if lines:
            yield "".join([*pending, lines[0]])
            yield from lines[1:]
            pending.clear()
        pending.append(rest)
    if last := "".join(pending):
        yield last


def find_encoding(path: StrPath) -> str:
    """Name a file's encoding. Of the older ones, only Windows-1252 is ever assumed."""
    line = None
    try:  # Valid UTF-8 is never put to the guess, which takes a column of ✓ for Windows-1252.
        if not any("\0" in piece for piece in read_pieces(path, "utf-8")):
            return "utf-8"
    except InputError as error:
        if (line := error.line) is None:
            raise
    data = b"".join(read_blocks(path))
    if declared := _DECLARED.match(data):
        return declared[1].decode()
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_MOST_NOISE).best()
    if match is None:
        problem = "This is not a text file, or it is neither UTF-8 nor Western European."
        raise InputError(problem, _SAVE_AGAIN, source=path, line=line)
    if "\0" in (text := str(match)):
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("This line holds a NUL byte.", "Remove it.", source=path, line=line)
    if match.encoding == "cp1252":
        _check_western(data, path, line)
    return match.encoding


def _check_western(data: bytes, path: StrPath, line: int | None) -> None:
    """Nearly any bytes pass for Windows-1252, so show the user what they became."""
    if _UTF8_LETTER.search(data):
        problem = "This line is not UTF-8, though other parts of the file look like it."
        remedy = "Retype its accented letters, or name the file's encoding with --encoding."
        raise InputError(problem, remedy, source=path, line=line)
    accent = data.decode("ascii", "replace").index("\ufffd")
    sample = " ".join(data[max(accent - 12, 0) : accent + 12].decode("cp1252").split())
    notices.warn(f"Read as Windows-1252. If {sample!r} looks wrong, use --encoding.", path, line)
