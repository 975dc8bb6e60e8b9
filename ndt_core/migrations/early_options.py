"""The final models of a run of version 3, in the figures by which the earlier releases picked among them."""

from typing import Any, NamedTuple

from ndt_core.migrations.early_scores import EarlyScores

Json = dict[str, Any]


class Option(NamedTuple):
    name: str
    step: int
    size: int
    questions: int
    score: float
    excess: int  # how far it is over the numbers and the questions that the analyst asked for
    is_plain: bool
    is_black_box: bool
    obeys_directions: bool
    serves_goal: bool
    ranking: float | None
    validation_score: float
    ranking_loss: float

    @property
    def key(self) -> str:
        return f"{self.name} {self.step}"


def _size_of_rules(model: Json) -> int:
    """Count the values that a reader must note, and the thresholds, weights and levels of the conditions."""
    inputs = {source["name"]: source for source in model["encoder"]["inputs"]}
    size = 0
    for tree in model["predictor"]["trees"]:
        parents = [decision["parent"] for decision in tree["decisions"]]
        for node, values in enumerate(tree["values"]):
            only_passes_rows_on = parents.count(node) == 1 and not any(values)
            size += not only_passes_rows_on
        for decision in tree["decisions"]:
            size += len(decision["features"]) > 1  # A sum has a threshold besides its weights.
            for place in decision["features"]:
                feature = model["features"][place]
                source = inputs[feature["column"]]
                if feature["role"] != "set" or source.get("ordered"):
                    size += 1
                else:  # A set is read by the shorter of its two sides.
                    listed = len(feature.get("levels", ()))
                    size += max(min(listed, len(source.get("levels", ())) - listed), 1)
    return size


def _size_of_card(card: Json) -> int:
    """Count the edges or levels, the points of known values that are not 0, each "only if", and the starts."""
    size = max(len(card["start"]) - 1, 1)
    for block in card["blocks"]:
        group_lengths = sorted(len(group) for group in block["bands"].get("groups", ()))
        levels_to_read = sum(group_lengths[:-1] or group_lengths)  # The largest group is "all the others".
        size += max(len(block["bands"].get("edges", ())) + levels_to_read, 1)
        size += block.get("parent") is not None
        for answer in block["points"][: len(group_lengths) or -1]:
            size += sum(points != 0 for points in answer)
    return size


def _size_and_questions(model: Json) -> tuple[int, int]:
    predictor = model["predictor"]
    if predictor["form"] == "card":
        return _size_of_card(predictor), len(predictor["blocks"])
    if predictor["form"] == "boosting":
        node_counts = [len(tree["values"]) for tree in predictor["trees"]]
        return sum(node_counts), sum(nodes // 2 for nodes in node_counts)
    if predictor["form"] == "rules":
        decisions = [decision for tree in predictor["trees"] for decision in tree["decisions"]]
        return _size_of_rules(model), sum(len(decision["features"]) for decision in decisions)

    level_scores = sum(max(len(feature.get("scores", ())) - 1, 0) for feature in model["features"])
    if predictor["form"] == "network":
        weights = sum(len(unit) for layer in predictor["layers"] for unit in layer)
        return level_scores + weights, weights
    weights = sum(weight != 0 for output in predictor["coefficients"] for weight in output)
    intercepts = len(predictor["intercepts"])
    return level_scores + weights + (1 if intercepts == 2 else intercepts), len(model["features"])


def options_of(scores: EarlyScores, final: Json, name: str) -> list[Option]:
    """Return the models that a run kept of one family, smallest first."""
    most_numbers = final["choices"]["size"]
    most_questions = final["choices"].get("questions")
    options = []
    for candidate in final["candidates"][name]:
        size, questions = _size_and_questions(candidate["model"])
        options.append(
            Option(
                name=name,
                step=candidate["step"],
                size=size,
                questions=questions,
                score=scores.step_score(name, candidate["step"]),
                excess=max(size - (most_numbers or size), 0) + max(questions - (most_questions or questions), 0),
                is_plain=scores.plan["contenders"][name]["kind"] == "rules",
                is_black_box=candidate["model"]["predictor"]["form"] in ("network", "boosting"),
                obeys_directions=not candidate.get("breaks"),
                serves_goal=candidate["serves_goal"],
                ranking=candidate.get("ranking"),
                validation_score=candidate["validation_score"] or 0,
                ranking_loss=candidate["ranking_loss"],
            )
        )
    return options


def allowed(options: list[Option]) -> list[Option]:
    """Return those of a family's models that are no bigger than the analyst asked for, or else its smallest."""
    obeying = [option for option in options if option.obeys_directions] or options
    return [option for option in obeying if not option.excess] or obeying[:1]
