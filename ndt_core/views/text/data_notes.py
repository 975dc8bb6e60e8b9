"""What the brief says of the table, and of the analyst's choices. It has no log of edits."""

from collections.abc import Sequence

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice, texts_of
from ndt_core.study.directing import direction_sentences
from ndt_core.tables.names import clean_name
from ndt_core.views.text.formulas import formula_sentences
from ndt_core.views.text.own_knowledge import shape_in_words
from ndt_core.views.text.repairs import columns_by_reason
from ndt_core.wording import count, listing

_MAX_NOTICES = 6
_MAX_COLUMNS_NAMED = 12

# The kinds of notice that a committee is spared.
_FOR_THE_ANALYST = (
    "agreement",
    "protocol",
    "class weights",
    "advice",
    "earlier release",
    "encoding",
    "spectra",
    "skew",
    "split",  # The limits of use say how the model was tested.
    "formula",  # These two stand among the choices.
    "filter",
)


def data_notes(result: Result, candidate: Candidate) -> list[str]:
    """Return a text on the table, one on each of the analyst's choices, and the notices that concern a committee."""
    words = candidate.model.words
    return [
        _describe_table(result, candidate),
        *words.pool_notes(),
        *_describe_choices(result, words),
        *map(words.relabel, _choose_notices(result)),
    ]


def _describe_table(result: Result, candidate: Candidate) -> str:
    """Say how many of the table's rows the model learnt from, and how many of its columns it reads."""
    plan = result.plan
    decision = result.decision
    learnt = "learnt from all"
    if decision.choices.test:
        learnt = f"learnt from all, and was tested on {decision.held_out_in_words}"
    elif candidate.held_out:
        learnt = f"learnt from {decision.fitted_rows:,} of them, and was tested on {decision.held_out_rows:,} others"
    n_read = len({feature.column for feature in candidate.model.form.features})
    return (
        f"The table has {count(plan.rows, 'case')}. The model {learnt}. It was offered "
        f"{count(len(plan.columns), 'column')}, and reads {n_read:,}."
    )


def _describe_choices(result: Result, words: Vocabulary) -> list[str]:
    """Return a text on any formulas, on the columns that are left out or vouched for, and on directions and shape."""

    def listed(names: Sequence[str]) -> str:
        return listing([words.column_label(clean_name(name)) for name in names], _MAX_COLUMNS_NAMED)

    settings = result.plan.settings
    texts = [words.relabel(sentence) for sentence in formula_sentences(result)]
    if settings.drop:
        texts.append(f"The analyst did not let it see {listed(settings.drop)}.")
    dropped = {clean_name(name) for name in settings.drop}
    left_out = [entry for entry in result.plan.left_out if entry.column not in dropped]
    for why, columns in columns_by_reason(left_out).items():
        subject = listed(columns)
        if len(columns) > 1:  # The reason is in the singular.
            subject = f"Each of {subject}"
        texts.append(f"{subject} was left out. {words.relabel(why)}")
    if settings.use:
        texts.append(f"The analyst vouches that these are known in time: {listed(settings.use)}.")
    directions = words.relabel(" ".join(direction_sentences(settings, result.plan.classes)))
    if directions:
        texts.append(f"The analyst set these directions, which hold for every possible case. {directions}")
    if settings.shape:
        texts.append(f"The analyst asked for this shape: {words.relabel(shape_in_words(settings.shape))}.")
    return texts


def _choose_notices(result: Result) -> list[str]:
    """Return the texts of the first few notices that concern a committee, and a line that counts the others."""

    def can_wait(notice: Notice) -> bool:
        # How the file was read comes last, unless something was left out of it.
        return notice in result.source.notices and "left out" not in notice.text.lower()

    notices = [notice for notice in result.notices if notice.kind not in _FOR_THE_ANALYST]
    notices.sort(key=can_wait)
    texts = texts_of(notices[:_MAX_NOTICES])
    if len(notices) > _MAX_NOTICES:
        texts.append(f"The analyst's report has {count(len(notices) - _MAX_NOTICES, 'further note')}.")
    return texts
