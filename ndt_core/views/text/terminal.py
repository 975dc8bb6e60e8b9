"""A result as plain text."""

from ndt_core.notices import texts_of
from ndt_core.study.result import Result
from ndt_core.views.decision import words
from ndt_core.views.text import listings
from ndt_core.views.text.plain_text import bulleted, columns, paragraph


def result_text(result: Result) -> str:
    board, verdict = result.board, result.verdict
    blocks = [f"{verdict.headline} ({verdict.answer})", *map(paragraph, verdict.paragraphs)] if verdict else []
    if goal := result.final.choices.goal:
        final = result.models[result.default_model]
        blocks += [words.headline(result, final, goal), *map(paragraph, words.paragraphs(result, final, goal))]
    blocks.append(listings.overview(result))
    for listing in (listings.contenders(board), listings.paper_summary(board), listings.wilcoxon(board)):
        blocks.append(f"{listing.title}\n{columns(listing.frame)}\n{paragraph(listing.reading)}")
    if result.notices:
        blocks.append(f"Notices\n{bulleted(texts_of(result.notices))}")
    return "\n\n".join(blocks)
