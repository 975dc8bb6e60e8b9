"""Turns text in any encoding, with any line ends, into UTF-8 with line feeds."""

import io
import re
from itertools import filterfalse

import chardet

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.source import SAVE_AS
from ndt_core.wording import quote

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = {
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1253": "Windows-1253",
    "cp1254": "Windows-1254",
    "cp1255": "Windows-1255",
    "cp1256": "Windows-1256",
    "cp1257": "Windows-1257",
    "cp874": "Windows-874",
    "koi8-r": "KOI8-R",
    "cp932": "Shift JIS",
    "cp949": "Windows-949",
    "gb18030": "GB 18030",
    "big5hkscs": "Big5",
}
_BYTE_ORDER_MARKS = re.compile(rb"(?:\xef\xbb\xbf)+")
_PADDING_AND_END_OF_FILE = b"\0\x1a"
# In East Asian code pages, the byte that follows a high one can be any digit, letter or sign from "@" on.
_WORD = re.compile(rb"(?:[A-Za-z\x80-\xff]|(?<=[\x80-\xff])[0-9@-~])+")
_BYTES_SEARCHED = 1_000_000  # of the lines that are not plain ASCII
_OPENING_BYTES = 1_000  # in which zero bytes and the header are looked for
_WORDS_QUOTED = 3


def strip_marks_and_padding(text: bytes) -> bytes:
    """Strip UTF-8 of byte-order marks, zero bytes and an end-of-file mark. A text with none of them is not copied."""
    marks = _BYTE_ORDER_MARKS.match(text)
    if marks:
        text = text[marks.end() :]
    return text.rstrip(_PADDING_AND_END_OF_FILE).replace(b"\0", b"")


def _foreign_words(data: bytes) -> list[bytes]:
    """Return the distinct words that hold a byte outside ASCII. Any byte-order mark begins the first of them."""
    words: dict[bytes, None] = {}  # a set that keeps its order
    n_bytes_searched = 0
    for line in filterfalse(bytes.isascii, io.BytesIO(data)):
        words |= dict.fromkeys(filterfalse(bytes.isascii, _WORD.findall(line)))
        n_bytes_searched += len(line)
        if n_bytes_searched > _BYTES_SEARCHED:
            break
    return list(words)


def _guess_encoding(data: bytes, foreign_words: list[bytes]) -> str:
    """Ask chardet about the words that tell encodings apart, as a table's numbers would drown them."""
    sample = data
    opening = data[:_OPENING_BYTES]
    if b"\0" not in opening:  # UTF-16 and binary files are told by their zero bytes, and have no such words.
        # The header's plain words hint at the language, which settles a file with only a "Sí" or a "Tromsø".
        header = re.split(b"[\r\n]", opening)[0]
        words = [*foreign_words, *filter(bytes.isascii, _WORD.findall(header))]
        # After a space in place of a tab, chardet would take a lone £ for the Polish letter of the same byte.
        sample = b"\t".join(words) + b"\t"
    encoding = chardet.detect(sample, include_encodings=(*_UNICODE, *_CODE_PAGES), compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(f"The file holds binary data, not a table. {SAVE_AS} If it is text, set the encoding.")
    return encoding


def _guess_notice(foreign_words: list[bytes], encoding: str) -> Notice:
    """Name the code page and quote a few words as they were read, so that a wrong guess is seen."""
    examples = tuple(word.decode(encoding, "replace") for word in foreign_words[:_WORDS_QUOTED])
    template = (
        f"The file is not UTF-8 and is read as {_CODE_PAGES[encoding]}<, which gives $quoted>. "
        "If letters look wrong, set the encoding."
    )
    return Notice("encoding", template, quoted=examples)


def _recode(data: bytes, encoding: str) -> bytes:
    """Return a text in UTF-8, or refuse it if it is not in `encoding`."""
    try:
        recoded = data.decode(encoding).encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line:,} is not valid {encoding} text. Set another encoding, or save the file as UTF-8."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{quote(encoding)} is not a known encoding. Set one such as utf-8, utf-16 or cp1252."
        ) from error
    if recoded == data:
        return data  # One copy of a large file is enough.
    return recoded


def to_utf8(data: bytes, chosen: str | None) -> tuple[bytes, str, list[Notice]]:
    """Return a text in UTF-8 with line feeds, the encoding that it was in, and a notice if that is a guess.

    `chosen` is the encoding that the analyst has set, if any.
    """
    encoding = chosen
    notices = []
    if not encoding:
        foreign_words = _foreign_words(data)
        encoding = _guess_encoding(data, foreign_words)
        if encoding in _CODE_PAGES:
            notices.append(_guess_notice(foreign_words, encoding))

    text = strip_marks_and_padding(_recode(data, encoding))
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if encoding == "ascii":
        encoding = "utf-8"
    return text, encoding, notices
