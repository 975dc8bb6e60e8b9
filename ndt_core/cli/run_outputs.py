"""The files that `run` writes. What makes them is imported only when one is asked for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ndt_core.cli.export_folder import ExportFolder
from ndt_core.cli.output import show_progress
from ndt_core.errors import InputError
from ndt_core.exports.sql.dialects import SqlDialect
from ndt_core.files import check_outputs, write_together, write_whole
from ndt_core.manifest import Manifest, check_unnamed, with_manifest

if TYPE_CHECKING:
    from ndt_core.analysis.result import Result
    from ndt_core.tables.table import Table

log = logging.getLogger(__name__)

_CURVES_REMEDY = "Move it, or give --scores another name."


class Failures:
    """Collects the outputs that fail, so that one of them costs neither the answer nor the others."""

    def __init__(self) -> None:
        self._messages: list[str] = []

    @contextmanager
    def noting(self, output: object) -> Iterator[None]:
        """Turn any error of the block, which writes this output, into a message for the end."""
        try:
            yield
        except InputError as error:
            self._messages.append(str(error))
        except MemoryError:
            self._messages.append(f'There is not enough memory to write "{output}". Leave it out, or free some.')
        except Exception as error:
            log.debug("Writing %s failed", output, exc_info=True)
            self._messages.append(
                f'"{output}" is not written, because of a fault in Tree or Not itself ({type(error).__name__}).'
            )

    def raise_if_any(self) -> None:
        if self._messages:
            saved = "The run is saved, so the same command will not compute it again."
            raise InputError("\n".join([*self._messages, saved]))


@dataclass(frozen=True)
class Outputs:
    report: Path | None
    brief: Path | None
    scores: list[Path]
    run_file: Path | None
    export: Path | None
    rules_files: tuple[Path, ...]  # that the analyst gave
    dialect: SqlDialect  # of the exported typed queries

    def __bool__(self) -> bool:
        return any((self.report, self.brief, self.scores, self.run_file, self.export))

    def check(self, inputs: list[Path]) -> None:
        """Refuse before the run what can be seen to go wrong after it. `inputs` are all files but the rules."""
        check_outputs(self._paths(), [*inputs, *self.rules_files])
        for path in self.scores:
            from ndt_core.views.files.exports import curves_path

            if curves := curves_path(path):
                check_unnamed(curves, _CURVES_REMEDY)

    def _paths(self) -> list[Path]:
        """List where the files may go, as far as that can be told before the run."""
        if not self:
            return []
        from ndt_core.decision.candidate import OWN_IDENTITIES
        from ndt_core.decision.decision import READABLE
        from ndt_core.models.registry import FAMILIES
        from ndt_core.views.files.exports import curves_path, export_paths

        paths = [self.report, self.brief, self.run_file, *self.scores, *map(curves_path, self.scores)]
        named = [path for path in paths if path]
        if not self.export:
            return named
        names = [READABLE, *OWN_IDENTITIES, *(name for name, family in FAMILIES.items() if family.kind != "baseline")]
        exported = [path for path in export_paths(self.export, names, named) if not self._is_given(path)]
        return [*named, *exported, Manifest.of_export(self.export).path]

    def _is_given(self, path: Path) -> bool:
        """An exported card is often edited where it lies, and handed back with the same folder to export to."""
        return path.suffix == ".rules" and path.exists() and any(map(path.samefile, self.rules_files))

    def write(self, result: "Result", table: "Table | None", run_name: str, failures: Failures) -> None:
        """Write each output whole or not at all, and note in `failures` those that are not written."""
        if self.report:
            from ndt_core.views.files.report import report_html

            with failures.noting(self.report):
                write_whole(self.report, report_html(result, run_name).encode())
        if self.brief:
            from ndt_core.views.files.brief import brief_html

            with failures.noting(self.brief):
                write_whole(self.brief, brief_html(result).encode())
        for path in self.scores:
            with failures.noting(path):
                _write_scores(result, path)
        if self.run_file:
            from ndt_core.runs.run_file import write_run_file

            with failures.noting(self.run_file):
                write_whole(self.run_file, write_run_file(run_name, result, table))
        if self.export:
            with failures.noting(self.export):
                self._export(result, self.export, failures)

    def _export(self, result: "Result", folder: Path, failures: Failures) -> None:
        from ndt_core.views.files.exports import files_by_ending

        export = ExportFolder(folder, self.rules_files)
        for done, (name, final) in enumerate(result.decision.exported.items(), 1):
            with failures.noting(folder / f"{name}.json"):
                makers = files_by_ending(final, dialect=self.dialect)
                model_file = makers.pop(".json")()
                export.check_model_file(f"{name}.json", model_file)
                export.add(f"{name}.json", model_file)
                for ending, make in makers.items():
                    with failures.noting(folder / f"{name}{ending}"):
                        export.add(f"{name}{ending}", make())
            show_progress("models exported", done, len(result.decision.exported))
        export.write()


def _write_scores(result: "Result", path: Path) -> None:
    from ndt_core.exports.spreadsheets import safe_csv
    from ndt_core.views.files.exports import curves_path
    from ndt_core.views.files.result_sheets import score_sheets, workbook

    curves = curves_path(path)
    if curves is None:
        write_whole(path, workbook(result))
        return
    sheets = score_sheets(result)
    check_unnamed(curves, _CURVES_REMEDY)  # again, as a run can take long
    write_together([(path, safe_csv(sheets["scores"])), *with_manifest(curves, [safe_csv(sheets["curves"])])])
