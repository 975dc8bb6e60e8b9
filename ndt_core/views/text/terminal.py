"""A result as plain text."""

from ndt_core.analysis.result import Result
from ndt_core.notices import texts_of
from ndt_core.views.decision import words
from ndt_core.views.evaluation.subgroups import GroupView, groups_text
from ndt_core.views.plain_text import bulleted, paragraph, table
from ndt_core.views.text import listings, own_knowledge


def result_text(result: Result) -> str:
    board, verdict = result.board, result.verdict
    blocks = [f"{verdict.headline} ({verdict.answer})", *map(paragraph, verdict.paragraphs)] if verdict else []
    misleading = [each for each in result.notices if each.remedy in ("weight", "count", "time")]
    blocks[1:1] = [paragraph(f"Warning: {each.text} Add --{each.remedy} to do so.") for each in misleading]
    if goal := result.decision.choices.goal:
        final = result.decision.recommended
        blocks += [words.headline(result, final, goal), *map(paragraph, words.paragraphs(result, final, goal))]
    said = (own_knowledge.directions(result), own_knowledge.reversals(result.model()) if verdict else "")
    blocks += map(paragraph, filter(None, said))
    if edited := result.decision.edited:
        blocks.append(
            "\n".join(
                ["The edited card", *map(paragraph, own_knowledge.edit_cost(result)), bulleted(edited.edits)]
            ).rstrip()
        )
    sides = own_knowledge.sides(result)
    blocks += [table(sides)] if sides else []
    blocks += groups_text(
        GroupView.for_each_column(
            result.decision.in_hand.subgroups, result.decision.in_hand.model.words, result.plan.metric
        )
    )
    blocks.append(listings.overview(result))
    blocks += map(table, (listings.contenders(board), listings.paper_summary(board), listings.wilcoxon(board)))
    if result.notices:
        blocks.append(f"Notices\n{bulleted(texts_of(result.notices))}")
    return "\n\n".join(blocks)
