"""A result as plain text."""

from ndt_core.analysis.result import Result
from ndt_core.decision.grounds import GROUNDS_TITLE
from ndt_core.notices import texts_of
from ndt_core.views.decision import words
from ndt_core.views.decision.strategy import strategy_table
from ndt_core.views.evaluation.subgroups import GroupView, groups_text
from ndt_core.views.plain_text import bulleted, paragraph, table
from ndt_core.views.text import checklist, holdout, listings, own_knowledge, reliance, scaling, suggestions
from ndt_core.views.text.model_facts import readable_instead
from ndt_core.views.text.repairs import left_out_blocks, repair_blocks
from ndt_core.views.text.short_model import model_block


def result_text(result: Result) -> str:
    """Return all that the command prints of a run, as blocks with a blank line between them."""
    blocks = [
        *repair_blocks(result.plan.preparation.repairs),
        *_answer_blocks(result),
        *_model_blocks(result),
        *_goal_blocks(result),
        *scaling.terminal_blocks(result),
        *checklist.terminal_blocks(result),
        *_grounds_blocks(result),
        *map(table, holdout.score_tables(result)),
        *_own_knowledge_blocks(result),
        *_group_blocks(result),
        *suggestions.terminal_blocks(result),
        *left_out_blocks(result.plan.left_out),
        *_score_blocks(result),
    ]
    if result.notices:
        blocks.append(f"Notices\n{bulleted(texts_of(result.notices))}")
    return "\n\n".join(blocks)


def _answer_blocks(result: Result) -> list[str]:
    """Return any verdict's headline, what it rests on, and its three sentences."""
    verdict = result.verdict
    if verdict is None:
        return []
    blocks = [f"{verdict.headline} ({verdict.answer})"]
    rests_on = reliance.for_the_terminal(result)
    if rests_on:
        blocks.append(paragraph(rests_on))
    return [*blocks, paragraph(" ".join(verdict.summary))]


def _model_blocks(result: Result) -> list[str]:
    """Return the model in hand or, if nobody can read that, the best model that can stand in for it."""
    if result.verdict is None or not result.verdict.has_model_to_take:
        return []
    candidate = result.decision.in_hand
    if candidate is not result.decision.recommended:
        return [model_block(candidate.model, "Your own")]
    if candidate.model.description.is_readable:
        return [model_block(candidate.model, "The model to take")]
    stand_in = readable_instead(result)
    if stand_in is None:
        return []
    return [model_block(stand_in.model, "If it must be read")]


def _grounds_blocks(result: Result) -> list[str]:
    """Return what lies behind any verdict."""
    if result.verdict is None or not result.verdict.grounds:
        return []
    return [GROUNDS_TITLE, *map(paragraph, result.verdict.grounds)]


def _goal_blocks(result: Result) -> list[str]:
    """Return what acting on the model in hand would achieve, if the analyst has a goal."""
    goal = result.decision.choices.goal
    if not goal:
        return []
    candidate = result.decision.in_hand
    paragraphs = words.paragraphs(result, candidate, goal)
    blocks = [words.headline(result, candidate, goal), *map(paragraph, paragraphs)]
    strategy = strategy_table(candidate)
    if strategy and words.is_worth_acting(result):
        blocks.append(table(strategy))
    return blocks


def _own_knowledge_blocks(result: Result) -> list[str]:
    """Return what came of the analyst's directions, edits and policy."""
    texts = [own_knowledge.directions(result), *own_knowledge.shape(result)]
    if result.verdict and result.verdict.has_model_to_take:
        texts.append(own_knowledge.reversals(result.model()))
    blocks = [paragraph(text) for text in texts if text]

    edited = result.decision.edited
    if edited:
        lines = [
            f"The edited {edited.model.description.paper_noun}",
            *map(paragraph, own_knowledge.edit_cost(result)),
            bulleted(edited.edits),
        ]
        blocks.append("\n".join(lines).rstrip())

    sides = own_knowledge.sides(result)
    if sides:
        blocks.append(table(sides))
    return blocks


def _group_blocks(result: Result) -> list[str]:
    """Return how the model in hand does for each group of rows that the analyst asked about."""
    candidate = result.decision.in_hand
    views = GroupView.for_each_column(candidate.subgroups, candidate.model.words, result.plan.metric)
    return list(groups_text(views))


def _score_blocks(result: Result) -> list[str]:
    """Return the overview of the run, and its tables of scores."""
    board = result.board
    overview = listings.overview(result)
    settled_early = listings.settled_early(result)
    if settled_early:
        overview += f"\n{settled_early} --repeats {result.plan.settings.most_repeats} adds the others."
    return [
        overview,
        table(listings.contenders(board)),
        table(listings.paper_summary(board)),
        table(listings.wilcoxon(board)),
    ]
