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
from ndt_core.models.words.own_words import WORDS_FILE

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
    """Where the analyst has asked for each kind of file."""

    report: Path | None
    brief: Path | None
    scores: list[Path]
    run_file: Path | None
    export: Path | None
    rules_files: tuple[Path, ...]  # that the analyst gave, with any words file
    dialect: SqlDialect  # of the exported typed queries

    def __bool__(self) -> bool:
        return any((self.report, self.brief, self.scores, self.run_file, self.export))

    def check(self, inputs: list[Path]) -> None:
        """Refuse before the run what can be seen to go wrong after it. `inputs` are all files but the rules."""
        check_outputs(self._paths(), [*inputs, *self.rules_files])
        for path in self.scores:
            from ndt_core.views.files.exports import curves_path

            curves = curves_path(path)
            if curves is not None:
                check_unnamed(curves, _CURVES_REMEDY)

    def _paths(self) -> list[Path]:
        """List where the files may go, as far as that can be told before the run."""
        if not self:
            return []
        from ndt_core.decision.candidate import OWN_IDENTITIES
        from ndt_core.decision.decision import READABLE
        from ndt_core.models.registry import FAMILIES
        from ndt_core.views.files.exports import curves_path, export_paths

        curves = [curves_path(path) for path in self.scores]
        named = [path for path in (self.report, self.brief, self.run_file, *self.scores, *curves) if path]
        if not self.export:
            return named

        # Any model but a baseline may come to be exported.
        family_names = [name for name, family in FAMILIES.items() if family.kind != "baseline"]
        model_names = [READABLE, *OWN_IDENTITIES, *family_names]
        # An exported card or words file is often edited where it lies, and handed back with the same folder.
        paths = [*export_paths(self.export, model_names, named), self.export / WORDS_FILE]
        exported = [path for path in paths if not self._is_given_rules(path)]
        return [*named, *exported, Manifest.of_export(self.export).path]

    def _is_given_rules(self, path: Path) -> bool:
        """Return whether the path is a rules file or the words file that the analyst gave."""
        if path.suffix not in (".rules", ".toml") or not path.exists():
            return False
        return any(path.samefile(rules_file) for rules_file in self.rules_files)

    def write(
        self,
        result: "Result",
        table: "Table | None",
        run_name: str,
        failures: Failures,
        test_table: "Table | None" = None,
    ) -> None:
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
                write_whole(self.run_file, write_run_file(run_name, result, table, test_table))
        if self.export:
            with failures.noting(self.export):
                self._export(result, self.export, failures)

    def _export(self, result: "Result", folder: Path, failures: Failures) -> None:
        from ndt_core.decision.words_in_use import words_in_use
        from ndt_core.models.words.words_file import words_text
        from ndt_core.views.files.exports import files_by_ending

        export = ExportFolder(folder, self.rules_files)
        candidates = result.decision.exported
        for n_done, (name, candidate) in enumerate(candidates.items(), start=1):
            json_name = f"{name}.json"
            with failures.noting(folder / json_name):
                # If the model's JSON fails, none of its files is written. Any other file fails alone.
                makers = files_by_ending(candidate, dialect=self.dialect)
                make_json = makers.pop(".json")
                model_json = make_json()
                export.check_model_file(json_name, model_json)
                export.add(json_name, model_json)
                for ending, make_file in makers.items():
                    with failures.noting(folder / f"{name}{ending}"):
                        export.add(f"{name}{ending}", make_file())
            show_progress("models exported", n_done, len(candidates))
        # A words file that was given from this folder holds the run's words already.
        if not self._is_given_rules(folder / WORDS_FILE):
            with failures.noting(folder / WORDS_FILE):
                words = words_in_use(result.plan, result.decision)
                export.add(WORDS_FILE, words_text(words, with_blanks=True).encode())
        export.write()


def _write_scores(result: "Result", path: Path) -> None:
    """Write the scores as a workbook, or else as a CSV file with a second one beside it for the curves."""
    from ndt_core.exports.spreadsheets import safe_csv
    from ndt_core.views.files.exports import curves_path
    from ndt_core.views.files.result_sheets import score_sheets, workbook

    curves = curves_path(path)
    if curves is None:
        write_whole(path, workbook(result))
        return
    sheets = score_sheets(result)
    check_unnamed(curves, _CURVES_REMEDY)  # again, as a run can take long
    scores_csv = safe_csv(sheets["scores"])
    curves_csv = safe_csv(sheets["curves"])
    write_together([(path, scores_csv), *with_manifest(curves, [curves_csv])])
