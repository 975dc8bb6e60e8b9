"""Turns text in any encoding, with any line ends, into UTF-8 with line feeds."""

import re
from functools import partial

import chardet

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.source import SAVE_AS
from ndt_core.wording import quote

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The other Latin code pages are left out, as Western text would be taken for them too often. They need the setting.
_CODE_PAGES = ("cp1252", "cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5hkscs")
_MARKS = re.compile(rb"(?:\xef\xbb\xbf)*")
_detect = partial(chardet.detect, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False)


def bare(text: bytes) -> bytes:
    """UTF-8 without a byte-order mark, padding or an end-of-file mark. If it has none of them, it is not copied."""
    return text[_MARKS.match(text).end() :].rstrip(b"\0\x1a").replace(b"\0", b"")  # type: ignore[union-attr]


def to_utf8(data: bytes, chosen: str | None) -> tuple[bytes, str, list[Notice]]:
    """The recoded text, the encoding that it was in, and a notice if that is a guess."""
    if not (encoding := chosen or _detect(data, max_bytes=len(data) + 1)["encoding"]):
        raise InputError(f"The file holds binary data, not a table. {SAVE_AS} If it is text, set the encoding.")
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
    data = bare(data if recoded == data else recoded)  # one copy of a large file is enough
    del recoded
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    name = "Windows-1252" if encoding == "cp1252" else encoding
    words = f"The file is not UTF-8 and is read as {name}. If letters look wrong, set the encoding."
    notices = [Notice("encoding", words)] if not chosen and encoding in _CODE_PAGES else []
    return data, "utf-8" if encoding == "ascii" else encoding, notices
