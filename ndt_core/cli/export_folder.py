"""Writes a run's models into a folder that may hold an earlier export, and the analyst's own files."""

from collections.abc import Collection
from pathlib import Path

from ndt_core.cli.output import show
from ndt_core.errors import InputError
from ndt_core.files import FileContent, write_together
from ndt_core.manifest import Manifest


class ExportFolder:
    """Replaces or removes only what the folder's manifest shows to be ours and unchanged.

    `inputs` are the files that the command read. They stay even if they are ours.
    """

    def __init__(self, folder: Path, inputs: Collection[Path]) -> None:
        self._folder = folder
        self._manifest = Manifest.of_export(folder)
        self._inputs = [path for path in inputs if path.exists()]
        self._files: dict[str, bytes] = {}
        self._messages: list[str] = []

    def check_model_file(self, name: str, data: bytes) -> None:
        """Refuse a model whose JSON cannot take its place, as a program would go on scoring with the old one."""
        if not self._can_replace(name) and not self._manifest.already_holds(name, data):
            raise InputError(
                f'"{self._folder / name}" was changed, or is not in the folder\'s manifest, so it is left as it is and '
                "that model is not exported. Move it, or export to another folder."
            )

    def add(self, name: str, data: bytes) -> None:
        """Plan to write a file. If the analyst's own has its name, it goes beside that one as `NAME.new.ENDING`."""
        if self._can_replace(name):
            self._files[name] = data
            return
        if self._manifest.already_holds(name, data):
            return  # There is nothing to write, and the file stays the analyst's.

        why = "was changed, or is not from an export"
        if self._is_an_input(name):
            why = "is a file that you gave"
        message = f'"{self._folder / name}" {why}, so it is left as it is.'
        # If the last export wrote the same, the analyst has seen this content, and a second copy would be no news.
        if not self._manifest.last_wrote(name, data):
            spare_name = self._spare_name(name)
            self._files[spare_name] = data
            message += f' This run\'s is "{spare_name}".'
        self._messages.append(message)

    def write(self) -> None:
        """Write all the files or none, and then remove those of the last export that this one lacks."""
        outdated = self._forget_left_over_files()

        # The manifest goes last, as it notes each file's digest while that file is written.
        files: list[tuple[Path, FileContent]] = []
        for name, data in self._files.items():
            files.append((self._folder / name, self._manifest.noting(name, [data])))
        files.append((self._manifest.path, self._manifest.content()))
        write_together(files)

        for message in self._messages:
            show(message, error=True)
        for name in outdated:
            self._remove(name)

    def _is_an_input(self, name: str) -> bool:
        path = self._folder / name
        return path.exists() and any(path.samefile(input_path) for input_path in self._inputs)

    def _can_replace(self, name: str) -> bool:
        return self._manifest.is_free(name) and not self._is_an_input(name)

    def _spare_name(self, name: str) -> str:
        """Return the first of `NAME.new.ENDING`, `NAME.new1.ENDING` and so on that can be written."""
        path = Path(name)
        spare_name = f"{path.stem}.new{path.suffix}"
        number = 0
        while not self._can_replace(spare_name):
            number += 1
            spare_name = f"{path.stem}.new{number}{path.suffix}"
        return spare_name

    def _forget_left_over_files(self) -> list[str]:
        """Take off the manifest the last export's files that this one lacks, and return those that are still there.

        A file that the analyst has changed, or has given to this command, stays both there and on the manifest.
        """
        outdated = []
        for name in self._manifest.names():
            if name in self._files or self._is_an_input(name):
                continue
            if self._manifest.is_ours(name):
                outdated.append(name)
            if self._manifest.is_free(name):
                self._manifest.forget(name)
        return outdated

    def _remove(self, name: str) -> None:
        path = self._folder / name
        try:
            path.unlink()
        except OSError as error:
            raise InputError(
                f'Cannot remove "{path}", which is from an earlier run: {error.strerror}. Delete it.'
            ) from error
