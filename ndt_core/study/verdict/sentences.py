"""The verdict in words, for a manager. They hold nothing that came from the analyst's file."""

from ndt_core.numerals import amount, points, score_text
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.own_model import Comparison
from ndt_core.study.verdict.answer import ENOUGH_REPEATS, Judge
from ndt_core.study.verdict.offers import Choice
from ndt_core.study.verdict.recommendation import Advice, Objection
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.wording import capital, count, in_a_row

_HEADLINES = {
    "yes": "Yes, plain rules are enough",
    "probably_yes": "Plain rules are probably enough",
    "probably_no": "Plain rules are probably not enough",
    "no": "No, plain rules are not enough",
    "no_signal": "No model finds a signal",
}
_REMEDIES = {
    "slanted": "The remedy is rules that weigh a few columns together",
    "linear": "The remedy is a linear model, which adds up every column's part",
    "smooth": "The remedy is smooth boundaries in place of sharp cut-offs",
    "ensemble": "The remedy is an ensemble of many trees",
}
_OBJECTIONS: dict[Objection, str] = {
    "too big": "over the size that you asked for",
    "not plain": "no longer, but not plain rules",
    "black box": "a black box",
    "score": "not within the margin",
    "goal": "no longer, but of less use for your goal",
    "ranking": "no longer, but worse at ranking rows in cross-validation",
    "questions": "fewer numbers, but more questions",
}


def _name(judge: Judge, contender: str) -> str:
    return judge.board.contenders[contender].in_a_sentence


def _interval(gain: Estimate) -> str:
    return gain.ends(points, "90% interval: ")


def headline(judge: Judge) -> str:
    if judge.too_few_repeats:
        return "Too few repetitions to tell"
    if judge.metric_is_blind:
        return f"{capital(judge.board.plan.scoring.title)} cannot see what the models found"
    return _HEADLINES[judge.answer]


def _scores(judge: Judge, name: str, first: bool = False) -> str:
    """What a contender scores, as the end of a sentence whose subject is singular."""
    plan = judge.board.plan
    score = score_text(plan.metric, judge.board.mean(name))
    text = (
        f"gets {score} right" if plan.metric == "accuracy" else f"scores {score}{f' in {plan.scoring.title}' * first}"
    )
    if TYPICAL_ERROR in judge.board.outcomes[name][0].metrics:
        text += f", with a typical error of {amount(judge.board.mean(name, TYPICAL_ERROR))}"
    return text


def _tuned(judge: Judge, name: str, advice: Advice) -> str:
    """A contender's name, told apart from any one size of it that the answer gives another score."""
    named, metric = [advice.take, *filter(None, [advice.readable]), *advice.passed_over], judge.board.plan.metric
    own = score_text(metric, judge.board.mean(name))
    differs = any(each.name == name and score_text(metric, each.score) != own for each in named)
    return _name(judge, name) + " when tuned anew in each repetition" * differs


def _price(judge: Judge, advice: Advice) -> str:
    price, bar = judge.price, f"your {100 * judge.margin:g}-point margin"
    obeying = "that obeys your directions " * judge.board.plan.settings.has_directions
    which = "strongest" if price.rival == max(judge.gains, key=judge.board.mean) else "clearest"
    text = (
        f"The best set of plain rules {obeying}{_scores(judge, price.rules, first=True)}. Its {which} rival, "
        f"{_tuned(judge, price.rival, advice)}, {_scores(judge, price.rival)}. "
    )
    if round(100 * price.gain.mean, 1) > 0:
        text += f"So plain rules cost {points(price.gain.mean)} points{_interval(price.gain)}."
    else:
        text += f"So plain rules cost nothing: their price is {points(price.gain.mean)} points{_interval(price.gain)}."
    if judge.too_few_repeats:
        return f"{text} So few repetitions give no useful interval. Run it again with {ENOUGH_REPEATS}."
    if judge.answer == "yes":
        return f"{text} Every rival's interval ends below {bar}."
    if judge.answer == "no":
        sure = "The whole interval lies past" if price.gain.low >= judge.margin else "By this estimate it reaches"
        return f"{text} That cost is clearly above zero. {sure} {bar}."
    plan = judge.board.plan
    if len(judge.board.records) < ENOUGH_REPEATS // 3:
        settle = (
            f"{ENOUGH_REPEATS} repetitions would say more, and about {judge.rows_to_settle:,} rows should settle it"
        )
    else:
        settle = f"About {judge.rows_to_settle:,} rows should settle it"
    settle += ", so ask for all rows" * (plan.rows >= judge.rows_to_settle)
    widest = max(judge.gains, key=lambda name: judge.gains[name].high)
    doubt = "could still be nothing" if judge.says_no else f"could still pass {bar}"
    if not judge.says_no and price.gain.high < judge.margin:
        doubt += f", as {_name(judge, widest)} may gain up to {points(judge.gains[widest].high)} points"
    return f"{text} The true cost {doubt}. {settle}."


def _directions(judge: Judge) -> str:
    if (cost := judge.board.directions_cost) is None:
        return ""
    start = "The rivals are free of your directions, so the price includes what those cost"
    if round(100 * cost.mean, 1) <= 0:
        gain = cost.negated()
        return f"{start}, which is nothing: plain rules gain {points(gain.mean)} points by them{_interval(gain)}."
    return f"{start}: plain rules score {points(cost.mean)} points less with them{_interval(cost)}."


def _remedy(judge: Judge, advice: Advice) -> str:
    if (name := judge.remedy_model(advice.take.name)) is None:
        return ""
    remedy = _REMEDIES[judge.board.contenders[name].kind]
    return (
        f"{remedy}."
        if name == judge.price.rival
        else f"{remedy}: {_tuned(judge, name, advice)} {_scores(judge, name)}."
    )


def _named(judge: Judge, choice: Choice) -> str:
    """A model with its size, such as "the tuned tree (depth 3, 7 questions)"."""
    contender, length = judge.board.contenders[choice.name], count(choice.questions, "question")
    if not contender.asks_questions:
        size = choice.setting if choice.is_black_box else count(choice.questions, "term")
        return contender.in_a_sentence + f" ({size})" * bool(size)
    return f"{contender.in_a_sentence} ({', '.join(dict.fromkeys(filter(None, (choice.setting, length))))})"


def _take(judge: Judge, advice: Advice, asked: Choices) -> str:
    choice, model = advice.take, _named(judge, advice.take)
    behind = judge.board.mean(judge.best) - choice.score
    facts = f"It scores {score_text(judge.board.plan.metric, choice.score)}"
    facts += f", {points(behind)} points behind the best." if round(100 * behind, 1) > 0 else ", as much as any."
    facts += " It can be exported and put to work, but nobody can read it." * choice.is_black_box
    if asked.size or asked.questions:
        limits = [count(most, noun) for most, noun in ((asked.questions, "question"), (asked.size, "number")) if most]
        why = (
            "the smallest there is, though it is over"
            if asked.excess(choice.size, choice.questions)
            else "the best within"
        )
        return f"Take {model}, {why} the {' and '.join(limits)} that you asked for. {facts}"
    if advice.is_earlier and not judge.is_good_enough(judge.board.mean(choice.name)):
        only = [_name(judge, name) for name in judge.models if judge.is_good_enough(judge.board.mean(name))]
        return f"Only {' or '.join(only)} comes within the margin, and this run did not keep it. Take {model}. {facts}"
    if judge.board.plan.settings.has_directions and not judge.is_good_enough(choice.score):
        return f"No model that obeys your directions comes within the margin. Take the best that does, {model}. {facts}"
    if choice.is_black_box and not advice.is_earlier and judge.says_no:
        return f"Only a black box comes within the margin. Take the best one, {model}. {facts}"
    if advice.is_earlier or not judge.is_good_enough(choice.score):
        return f"Take {model}. {facts}"
    kind = "model" if judge.says_no or not choice.is_plain else "plain rules"
    if not choice.serves_goal:
        return f"Take {model}: the shortest {kind} to rank rows about as well as any, as your goal calls for. {facts}"
    return f"Take {model}: the shortest {kind} within the margin{' to serve your goal' * bool(asked.goal)}. {facts}"


def _passed_over(judge: Judge, advice: Advice) -> str:
    """A score that rounds to that of the model to take is not quoted, as it would not look higher."""
    by_objection, own = dict[Objection, list[str]](), score_text(judge.board.plan.metric, advice.take.score)
    for choice, objection in advice.passed_over.items():
        score = score_text(judge.board.plan.metric, choice.score)
        lead = "at barely more" if score == own else f"at {score}"
        by_objection.setdefault(objection, []).append(f"{_named(judge, choice)} {lead}")
    listed = "; ".join(f"{in_a_row(names)} ({_OBJECTIONS[why]})" for why, names in by_objection.items())
    return listed and f"Passed over in spite of a higher score: {listed}."


def _readable(judge: Judge, advice: Advice, cost: Estimate | None) -> str:
    if advice.readable is None or cost is None:
        return ""
    if advice.readable == advice.take:
        return "No rules of up to ten questions do better."
    text = f"The best rules of up to ten questions, {_named(judge, advice.readable)}, score "
    text += score_text(judge.board.plan.metric, advice.readable.score)
    if round(100 * cost.mean, 1) <= 0:
        return f"{text}, as much as any model."
    return f"{text}. That is {points(cost.mean)} points behind the best{_interval(cost)}."


def policy_sentence(score: Estimate | None, found: Comparison, metric: str, who: str = "The model to take") -> str:
    """What a model gains over today's policy, after the policy's own `score` if that is given."""
    gain = found.gain if found.gain.mean >= 0 else found.gain.negated()
    text = f"{who} scores {points(gain.mean)} points {'more' if gain is found.gain else 'less'}{_interval(gain)}"
    if found.profit:
        money = (found.profit if found.profit.mean >= 0 else found.profit.negated()).times(1000)
        text += f", and for each 1,000 rows earns {amount(money.mean)} {'more' if found.profit.mean >= 0 else 'less'}"
        text += money.ends(amount, "90% interval: ")
    return f"Today's policy scores {score_text(metric, score.mean)}. {text}." if score else f"{text}."


def _seed_tree(judge: Judge) -> str:
    board, seed = judge.board, judge.board.seed_tree
    text = f"{capital(_name(judge, seed))}, of depth {board.plan.depth}, {_scores(judge, seed)}"
    if board.plan.settings.has_directions:
        return f"{text}, and is not held to your directions."
    if judge.is_good_enough(board.mean(seed)):
        sure = all(board.gain(name, seed).high < judge.margin for name in judge.models)
        return f"{text}, and {'will' if sure else 'will probably'} do as it is."
    if judge.says_no:
        return f"{text}, and falls short."
    if judge.seed_tree_will_do:
        behind = points(board.mean(judge.best) - board.mean(seed))
        return f"{text}: {behind} points behind the best, though more rules are not clearly better."
    more = points(board.gain(rules := judge.price.rules, seed).mean)
    return f"{text}. It takes more rules than that: {_name(judge, rules)} adds {more} points."


def paragraphs(judge: Judge, advice: Advice, asked: Choices, cost: Estimate | None, policy: str) -> tuple[str, ...]:
    """The price, the remedy, the model to take, its gain over any `policy`, the best short rules and the seed tree."""
    board, best, baseline, choice = judge.board, judge.best, judge.baseline, advice.take
    if judge.answer == "no_signal":
        return (
            f"Nothing clearly beats chance. {capital(_name(judge, baseline))} {_scores(judge, baseline, first=True)}, "
            f"and the best model, {_name(judge, best)}, {_scores(judge, best)}.",
            "Do not act on any of these models. Look for more telling columns, or more rows.",
        )
    if judge.metric_is_blind and not judge.too_few_repeats:
        return (
            f"The models do find a signal: {_name(judge, choice.name)} ranks the rows with a ROC AUC of "
            f"{board.mean(choice.name, 'roc_auc'):.3f}, where chance gives 0.5. But {board.plan.scoring.title} cannot "
            f"see it, as {_name(judge, baseline)} already {_scores(judge, baseline)}.",
            f"By ROC AUC, plain rules cost about {points(max(judge.ranking_price, 0))} points. For a firm answer, run "
            "it again with balanced accuracy or ROC AUC as the metric; more rows would not settle it.",
            *filter(None, [policy]),
        )
    take = f"{_take(judge, advice, asked)} {_passed_over(judge, advice)}".strip()
    others = f"{_readable(judge, advice, cost)} {_seed_tree(judge)}".strip()
    return tuple(
        filter(None, (_price(judge, advice), _directions(judge), _remedy(judge, advice), take, policy, others))
    )
