"""From a file's bytes to its text: gzip, byte order marks and encodings."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits

_BLOCK = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xe9\xef][\x80-\xbf]{2}|\xf0\x9f..")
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
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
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


def check_size(path: StrPath, size: int, *, packed: int) -> None:
    """Refuse content of `size` bytes, unpacked from `packed` bytes, that passes the limits."""
    if size > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * packed):
        raise InputError(
            f"This file unpacks to more than {limits.EXPANSION} times its size, the limit.",
            "If you trust it, unpack it yourself or save it as CSV.",
            source=path,
        )
    if max(size, packed) > limits.FILE_BYTES:
        raise InputError(
            f"This file holds more than {limits.FILE_BYTES >> 30} GB of text, the limit.",
            "Split it, or save it as Parquet.",
            source=path,
        )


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
    pending: list[str] = []
    after_return = False
    for piece in pieces:
        piece = piece.removeprefix("\n") if after_return else piece
        after_return = piece.endswith("\r")
        *lines, rest = (re.sub("\r\n?", "\n", piece) if "\r" in piece else piece).split("\n")
        if lines:
            lines[0] = "".join([*pending, lines[0]])
            pending.clear()
            yield from lines
        pending.append(rest)
    if last := "".join(pending):
        yield last


def find_encoding(path: StrPath) -> str:
    """Work out a file's encoding. Of the older ones, only Windows-1252 is ever assumed."""
    head = next(read_blocks(path), b"")
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > max(len(head[:4096]) // 16, 4 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    if b"\0" in head:
        if re.search(rb"[\1-\x08]", head) is None and 20 * head.count(0) < len(head):
            line = head.count(b"\n", 0, head.index(0)) + 1
            raise InputError("This line holds a NUL byte.", "Remove it.", source=path, line=line)
        remedy = "Give a table, a corpus or a tool's export; see docs/files.md."
        raise InputError("This is not a text file.", remedy, source=path)
    decoder, line, seen_utf8 = codecs.getincrementaldecoder("utf-8")(), 1, False
    for block in read_blocks(path):
        try:
            seen_utf8 |= not decoder.decode(block).isascii()
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
            if (declared := _DECLARED.match(head)) and not declared[1].lower().startswith(b"utf"):
                return declared[1].decode()
            _check_western(block, path, line, mixed=seen_utf8)
            around = error.object[max(error.start - 12, 0) : error.start + 12]
            sample = " ".join(around.decode("cp1252", "replace").split())
            message = f"Read as Windows-1252. If {sample!r} looks wrong, use --encoding."
            notices.warn(message, path, line)
            return "cp1252"
        line += block.count(b"\n")
    return "cp1252" if decoder.getstate()[0] and not seen_utf8 else "utf-8"


def _check_western(block: bytes, path: StrPath, line: int, *, mixed: bool) -> None:
    """Accented letters stand alone among ASCII ones; other scripts come in runs of high bytes."""
    runs = re.findall(rb"[\x80-\xff]+", block)
    if mixed or any(_UTF8_LETTER.match(run) and _is_utf8(run) for run in runs):
        problem = "This line is not UTF-8, though other lines are."
        raise InputError(problem, "Retype its accented letters.", source=path, line=line)
    if 2 * sum(len(run) for run in runs if len(run) > 3) > sum(map(len, runs)):
        from charset_normalizer import from_bytes

        guess = from_bytes(block[:65536]).best()
        hint = f" It may be {guess.encoding}." if guess else ""
        problem = f"This text is neither UTF-8 nor Western European.{hint}"
        raise InputError(problem, _SAVE_AGAIN, source=path, line=line)


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data
