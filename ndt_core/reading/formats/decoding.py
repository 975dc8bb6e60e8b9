"""Turns text in any encoding, with any line ends, into UTF-8 with line feeds."""

import codecs
import re

import charset_normalizer

from ndt_core.errors import InputError
from ndt_core.reading.source import SAVE_AS
from ndt_core.wording import quote

_SAMPLE = 65_536
_MARKS = {  # UTF-32's mark begins with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5", "koi8_r"]
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1e]")
_DOCUMENT = re.compile(rb'\s*(<(!doctype|html|\?xml|table)\b|\{\s*"[^"\n]*"\s*:|\[\s*[{\[])', re.IGNORECASE)
# Windows-1252 for the bytes that UTF-8 decoding set aside; its five unassigned bytes are read as Latin-1.
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}


def to_utf8(data: bytes, encoding: str | None, *, keep_line_ends: bool = False) -> tuple[bytes, str, list[str]]:
    """The recoded text, the encoding that it was in, and notices."""
    notices: list[str] = []
    encoding = encoding or _wide_encoding(data)
    if encoding:
        data = _recode(data, encoding)
    else:
        _refuse_binary(data)
        data, encoding, notices = _recode_narrow(data)
    while data.startswith(codecs.BOM_UTF8):
        data = data[len(codecs.BOM_UTF8) :]
    data = data.rstrip(b"\x00\x1a")
    _refuse_binary(data)
    if not keep_line_ends and b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\x00" in data:
        data = data.replace(b"\x00", b"")
    if _DOCUMENT.match(data[:_SAMPLE]):
        raise InputError(f"The file is a web page, XML or JSON, not a table of rows and columns. {SAVE_AS}")
    return data, encoding, notices


def _refuse_binary(data: bytes) -> None:
    head = data[:_SAMPLE].rstrip(b"\x00") or data[:_SAMPLE]
    if len(_CONTROLS.findall(head)) > 0.02 * len(head):
        raise InputError(f"The file holds binary data, not a table. {SAVE_AS} If it is text, set the encoding.")


def _wide_encoding(data: bytes) -> str | None:
    for mark, name in _MARKS.items():
        if data.startswith(mark):
            return name
    head = data[:_SAMPLE]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 40:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _recode(data: bytes, encoding: str) -> bytes:
    try:
        if codecs.lookup(encoding).name == "cp1252":
            return data.decode("ascii", "surrogateescape").translate(_STRAY_BYTES).encode()
        return data.decode(encoding).encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line:,} is not valid {encoding} text. Set another encoding, or save the file as UTF-8."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{quote(encoding)} is not a known encoding. Set one such as utf-8, utf-16 or cp1252."
        ) from error


def _recode_narrow(data: bytes) -> tuple[bytes, str, list[str]]:
    if data.isascii():
        return data, "utf-8", []
    try:
        data.decode()
    except UnicodeDecodeError:
        pass
    else:
        return data, "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8", []

    encoding = _other_script(data)
    if encoding:
        text = data.decode(encoding, "replace")
    else:
        # Byte by byte, because files that were joined or appended to mix UTF-8 with Windows-1252.
        encoding, text = "cp1252", data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
    name = "Windows-1252" if encoding == "cp1252" else encoding
    notice = f"The file is not UTF-8 and is read as {name}. If letters look wrong, set the encoding."
    return text.encode(), encoding, [notice]


def _other_script(data: bytes) -> str | None:
    """Accents stand alone among plain letters; in other scripts whole words are high bytes."""
    head = data[:_SAMPLE].rpartition(b"\n")[0] or data[:_SAMPLE]
    runs = [len(run) for run in re.findall("[\udc80-\udcff]+", head.decode("utf-8", "surrogateescape"))]
    if sum(run for run in runs if run > 2) <= sum(runs) / 2:
        return None
    best = charset_normalizer.from_bytes(head, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else None
