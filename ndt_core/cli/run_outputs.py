"""The files that `run` writes. What makes them is imported only when one is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ndt_core.cli.output import show, show_progress

if TYPE_CHECKING:
    from ndt_core.study.result import Result
    from ndt_core.tables.table import Table


@dataclass(frozen=True)
class Outputs:
    report: Path | None
    brief: Path | None
    scores: list[Path]
    run_file: Path | None
    export: Path | None
    rules_files: tuple[str, ...]  # that the analyst gave

    def __bool__(self) -> bool:
        return any((self.report, self.brief, self.scores, self.run_file, self.export))

    def paths(self) -> list[Path]:
        """Where they may go, as far as that can be told before the run."""
        if not self:
            return []
        from ndt_core.models.registry import FAMILIES
        from ndt_core.study.plan import OWN_IDENTITIES
        from ndt_core.study.result import READABLE
        from ndt_core.views.files.exports import export_paths, score_paths

        found = [*filter(None, (self.report, self.brief, self.run_file))]
        found += [each for path in self.scores for each in score_paths(path)]
        names = [READABLE, *OWN_IDENTITIES, *(name for name, each in FAMILIES.items() if each.kind != "baseline")]
        models = export_paths(self.export, names, found) if self.export else []
        return found + [path for path in models if not self._is_given(path)]

    def files(self, result: "Result", table: "Table", name: str) -> Iterator[tuple[Path, bytes]]:
        """Each file's place and content. `name` is the run's."""
        from ndt_core.runs.formats.run_file import write_run_file
        from ndt_core.views.files.exports import score_files

        if self.report:
            from ndt_core.views.files.report import report_html

            yield self.report, report_html(result, name).encode()
        if self.brief:
            from ndt_core.views.files.brief import brief_html

            yield self.brief, brief_html(result).encode()
        for path in self.scores:
            yield from score_files(result, path).items()
        if self.run_file:
            yield self.run_file, write_run_file(name, result, table)
        if self.export:
            yield from self._model_files(result, self.export)

    def _model_files(self, result: "Result", folder: Path) -> Iterator[tuple[Path, bytes]]:
        from ndt_core.views.files.exports import files_by_ending

        for done, (name, final) in enumerate(result.exported.items(), 1):
            for ending, make in files_by_ending(final).items():
                if self._is_given(path := folder / f"{name}{ending}"):
                    show(f'"{path}" is a rules file that you gave, so it is left as it is.', error=True)
                else:
                    yield path, make()
            show_progress("models exported", done, len(result.exported))

    def _is_given(self, path: Path) -> bool:
        """An exported card is often edited where it lies, and handed back with the same folder to export to."""
        given = (Path(each).expanduser() for each in self.rules_files if "\n" not in each)
        return path.suffix == ".rules" and path.exists() and any(map(path.samefile, given))
