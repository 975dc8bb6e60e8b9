"""Remembers which files in a folder were written here, so that a file which the user did not name is never lost."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from ndt_core.errors import InputError

_FORMAT = "tree-or-not manifest"
_VERSION = 1
_NAME_IN_AN_EXPORT = "manifest.json"
# A folder that is not an export is the user's, so there the manifest is hidden.
_NAME_ELSEWHERE = ".tree-or-not-manifest.json"


class Manifest:
    """The SHA-256 of each file as it was written. A file is *ours* for as long as it still has that content."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent
        self._digests = _read_digests(path)

    @classmethod
    def of_export(cls, folder: Path) -> "Manifest":
        """Open the manifest of a folder of exported models."""
        return cls(folder / _NAME_IN_AN_EXPORT)

    @classmethod
    def beside(cls, file: Path) -> "Manifest":
        """Open the manifest for a single file whose name follows from one that the user gave."""
        return cls(file.with_name(_NAME_ELSEWHERE))

    def names(self) -> list[str]:
        """Return the names of the files that the manifest lists, whether or not they are still ours."""
        return list(self._digests)

    def is_ours(self, name: str) -> bool:
        """Tell whether the manifest lists the file, and nobody has changed it since."""
        return name in self._digests and self._digests[name] == _hash_file(self.folder / name)

    def is_free(self, name: str) -> bool:
        """Tell whether a file of this name can be written with nothing lost."""
        if self.is_ours(name):
            return True
        # `exists` follows links, so it misses a link that leads nowhere.
        path = self.folder / name
        return not path.exists() and not path.is_symlink()

    def already_holds(self, name: str, data: bytes) -> bool:
        """Tell whether the file has this very content, whoever wrote it."""
        return _hash_file(self.folder / name) == _hash_bytes(data)

    def last_wrote(self, name: str, data: bytes) -> bool:
        """Tell whether the file had this content before anybody changed it."""
        return self._digests.get(name) == _hash_bytes(data)

    def noting(self, name: str, pieces: Iterable[bytes]) -> Iterable[bytes]:
        """Pass a file's content on to its writer. The digest is noted only once the writer has taken all of it."""
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        self._digests[name] = digest.hexdigest()

    def forget(self, name: str) -> None:
        """Take a file off the manifest, and leave the file itself alone."""
        del self._digests[name]

    def content(self) -> Iterable[bytes]:
        """Yield the manifest's own content. It is made only when it is written, after the files that it lists."""
        files = dict(sorted(self._digests.items()))
        text = json.dumps({"format": _FORMAT, "version": _VERSION, "files": files}, indent=1)
        yield text.encode() + b"\n"


def check_unnamed(path: Path, remedy: str) -> None:
    """Refuse to write over a file that the user did not name, unless it is ours."""
    if not Manifest.beside(path).is_free(path.name):
        raise InputError(f'This would also replace "{path}", which you did not name. {remedy}')


def with_manifest(path: Path, pieces: Iterable[bytes]) -> list[tuple[Path, Iterable[bytes]]]:
    """List what to write for a file that the user did not name: the file, and then the note that it is ours."""
    manifest = Manifest.beside(path)
    return [
        (path, manifest.noting(path.name, pieces)),
        (manifest.path, manifest.content()),
    ]


def _hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_file(path: Path) -> str | None:
    """Return a file's SHA-256, or None for what cannot be ours: a link, a folder, or an absent or unreadable file."""
    if path.is_symlink() or not path.is_file():
        return None
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _read_digests(path: Path) -> dict[str, str]:
    """Return the digests in a manifest's file, by name. A manifest that does not exist yet lists nothing."""
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        is_known_format = content["format"] == _FORMAT and content["version"] == _VERSION
        digests = dict(content["files"])
    except (OSError, ValueError, LookupError, TypeError):
        is_known_format = False
    if not is_known_format:
        raise InputError(
            f"\"{path}\" is damaged, or is another program's or a later release's. Move it, or choose another folder."
        )
    # A folder may come from someone else, so no name may lead out of it.
    return {name: digest for name, digest in digests.items() if name == Path(name).name}
