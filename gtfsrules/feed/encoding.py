"""Which encoding a table has, and its bytes as UTF-8."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gtfsrules.errors import FeedError
from gtfsrules.feed.members import Readable

_CANDIDATES = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
]
_CELL_BREAK = re.compile(rb'[,;\t\r\n"]')
_SAMPLE_CELLS = 5_000


class Guess(NamedTuple):
    encoding: str
    examples: list[str]

    def __str__(self) -> str:
        return f"is not UTF-8, and was read as {self.encoding}: {', '.join(self.examples)}"


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 shows in the first character, since a table starts with a BOM or with ASCII."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


def is_utf8(chunks: Iterable[bytes]) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in chunks:
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def guess_encoding(files: Iterable[Readable]) -> Guess:
    """One guess for all files, from their distinct non-ASCII cells: whole files mislead chardet."""
    import chardet

    samples = [(file, _non_ascii_cells(file)) for file in files]
    cells = [cell for _, some in samples for cell in some]
    found = chardet.detect(b"\n".join(cells), include_encodings=_CANDIDATES)["encoding"]
    encoding = codecs.lookup(found or "cp1252").name
    for file, some in samples:
        _refuse_a_mixture(file, some, encoding)
    return Guess(encoding, [cell.decode(encoding, "backslashreplace").strip()[:40] for cell in cells[:3]])


def _non_ascii_cells(file: Readable) -> list[bytes]:
    cells: dict[bytes, None] = {}
    cut_cell = b""
    for chunk in file.chunks():
        if not (cut_cell + chunk).isascii():
            *whole, cut_cell = _CELL_BREAK.split(cut_cell[-1000:] + chunk.removeprefix(codecs.BOM_UTF8))
            cells.update((cell, None) for cell in dict.fromkeys(whole) if not cell.isascii())
        if len(cells) > _SAMPLE_CELLS:
            break
    return [*cells, *([] if cut_cell.isascii() else [cut_cell])]


def _refuse_a_mixture(file: Readable, cells: list[bytes], encoding: str) -> None:
    """Any one encoding would garble a file that is partly UTF-8."""
    utf8 = [cell for cell in cells if is_utf8([cell])]
    # A few cells pass for UTF-8 by chance, but in a Windows code page none passes for é or ü.
    has_accents = encoding.startswith("cp125") and any(b"\xc3" in cell for cell in utf8)
    if has_accents or 4 * len(utf8) > len(cells):
        for _ in as_utf8(
            file.name, file.chunks(), "utf-8-sig", "The file mixes UTF-8 with another encoding. "
        ):
            pass


def as_utf8(name: str, chunks: Iterable[bytes], encoding: str, cause: str = "") -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for number, chunk in enumerate(chunks):
            text = decoder.decode(chunk if number else chunk.removeprefix(codecs.BOM_UTF8))
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise FeedError(
            f"{name}:{line}: holds bytes that are not {encoding.removesuffix('-sig')}. {cause}"
            "Save the file as UTF-8, or name its encoding with --encoding."
        ) from None


def check_encoding_name(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise FeedError(f"{encoding} is not an encoding. Try cp1252, cp1250, cp932 or utf-16.") from None


def legacy_name(named: str) -> str:
    """For a file that is not UTF-8. Text that goes by the name utf-8 is passed on unchecked."""
    check_encoding_name(named)
    return "utf-8-sig" if named == "utf-8" else named
