"""A tree as one SELECT that SQLite, DuckDB and PostgreSQL all read alike."""

from ndt_core.exports.model import Model
from ndt_core.models.condition import Condition
from ndt_core.models.rules import Rules, RuleTree, sides
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import FLAG_ROLES, Feature, Input

_GAP_TEXTS = ("", "?", "na", "n/a", "nan", "null")


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _number(value: float) -> str:
    """With an exponent, so that DuckDB reads a double and not a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def _double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def _column(source: Input) -> str:
    # Without the table's name, SQLite would take a column that is absent for a string.
    return 'data."' + source.name.replace('"', '""') + '"'


def _as_text(source: Input) -> str:
    return f"TRIM(CAST({_column(source)} AS TEXT))"


def _is_gap(source: Input) -> str:
    levels = {level.lower() for level in source.levels}
    texts = (*_GAP_TEXTS, "inf", "-inf", "infinity", "-infinity") if source.kind == "numeric" else _GAP_TEXTS
    listed = ", ".join(_text(text) for text in texts if text not in levels)
    return f"COALESCE(LOWER({_as_text(source)}), '') IN ({listed})"


def _is_among(source: Input, levels: tuple[str, ...]) -> str:
    fold = "{}" if source.case_matters else "LOWER({})"
    listed = ", ".join(fold.format(_text(text)) for level in levels for text in source.spellings(level))
    return f"COALESCE({fold.format(_as_text(source))}, '') IN ({listed})" if levels else "1 = 0"


def _date_part(source: Input, role: str) -> str:
    """From the ISO text of a date, as the three databases share no date functions."""

    def digits(start: int, length: int = 2) -> str:
        return f"CAST('0' || SUBSTR({_as_text(source)}, {start}, {length}) AS INTEGER)"

    def divided(top: str, bottom: int) -> str:
        return f"CAST(({top} - {top} % {bottom}) / {bottom} AS INTEGER)"  # DuckDB's / keeps fractions

    month = digits(6)
    if role in ("month", "hour"):
        return month if role == "month" else digits(12)
    # Counted from March, the leap day is the last of its year.
    year = f"({digits(1, 4)} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END)"
    before_month = divided(f"(153 * (({month} + 9) % 12) + 2)", 5)
    leap_days = f"{divided(year, 4)} - {divided(year, 100)} + {divided(year, 400)}"
    days = f"(365 * {year} + {leap_days} + {before_month} + {digits(9)})"
    return f"({days} + 1) % 7 + 1" if role == "weekday" else f"{days} - 719469"


def _flag(feature: Feature, source: Input) -> str:
    if feature.role == "gap":
        return _is_gap(source)
    if feature.other:
        outside = _is_among(source, tuple(level for level in source.levels if level not in feature.levels))
        return f"NOT ({outside})" if feature.fill else f"NOT ({_is_gap(source)} OR {outside})"
    inside = _is_among(source, feature.levels)
    return f"({_is_gap(source)} OR {inside})" if feature.fill else inside


def _value(feature: Feature, source: Input) -> str:
    if feature.role in FLAG_ROLES:
        return _double(f"CASE WHEN {_flag(feature, source)} THEN 1 ELSE 0 END")
    if feature.role == "code":
        cases = (f"WHEN {_is_among(source, (level,))} THEN {code}" for code, level in enumerate(source.levels))
        return _double(f"CASE {' '.join(cases)} ELSE {int(feature.fill)} END")
    known = _column(source) if feature.role == "value" else _date_part(source, feature.role)
    return f"CASE WHEN {_is_gap(source)} THEN {_number(feature.fill)} ELSE {_double(known)} END"


def _term(feature: Feature, encoder: Encoder) -> str:
    return _value(feature, encoder.by_name[feature.column])


def _test(condition: Condition, encoder: Encoder) -> str:
    first = condition.features[0]
    if len(condition.features) == 1 and first.role in FLAG_ROLES:
        return _flag(first, encoder.by_name[first.column])
    terms = (
        _term(feature, encoder) if factor == 1 else f"{_number(factor)} * {_term(feature, encoder)}"
        for factor, feature in zip(condition.coefficients, condition.features, strict=True)
    )
    return f"{' + '.join(terms)} > {_number(condition.threshold)}"


def _branch(model: Model, tree: RuleTree, node: int, indent: str) -> str:
    if not tree.children[node]:
        return _text(model.decision.predict(tree.values[[node]])[0])
    (number,) = tree.children[node]
    no, yes = (_branch(model, tree, child, indent + "  ") for child in sides(number))
    return (
        f"CASE WHEN {_test(tree.decisions[number].condition, model.encoder)}\n{indent}THEN {yes}\n{indent}ELSE {no} END"
    )


def _sum(tree: RuleTree, encoder: Encoder) -> str:
    paths: list[list[str]] = [[]]
    lines = [_double(_number(tree.values[0, 0]))]
    for number, decision in enumerate(tree.decisions):
        test, path = f"({_test(decision.condition, encoder)})", paths[decision.parent]
        paths += [[*path, f"NOT {test}"], [*path, test]]
        no, yes = (_number(tree.values[node, 0]) for node in sides(number))
        skip = f"WHEN NOT ({' AND '.join(path)}) THEN 0\n           " if path else ""
        lines.append(f"CASE {skip}WHEN {test} THEN {yes} ELSE {no} END")
    return "\n    + ".join(lines)


def _prediction(encoder: Encoder, choice: str) -> str:
    """NULL for a row that a database would misread, as SQLite takes "112,2" for 112 without a word."""
    odd = {"numeric": "LTRIM({}, '0123456789.eE+-') <> ''", "date": "{} NOT LIKE '____-__-__%'"}
    guards = "".join(
        f"\n    WHEN {odd[source.kind].format(_as_text(source))} AND NOT {_is_gap(source)} THEN NULL"
        for source in encoder.inputs
        if source.kind in odd
    )
    note = "/* Numbers need a decimal point, and dates the form 2024-01-31. */"
    return f"CASE {note}{guards}\n  ELSE {choice} END AS prediction" if guards else f"{choice} AS prediction"


def model_sql(model: Model) -> str:
    """Every column of the table `data`, any working columns, and last `prediction`."""
    body, labels, table = model.predictor, [_text(label) for label in model.classes], "data"
    assert isinstance(body, Rules)
    if body.one_leaf_decides:
        return (
            f"SELECT data.*,\n  {_prediction(model.encoder, _branch(model, body.trees[0], 0, '    '))}\nFROM {table};\n"
        )
    sums = [_sum(tree, model.encoder) for tree in body.trees]
    if len(sums) == 1:
        choice = f"CASE WHEN {sums[0]}\n    > 0 THEN {labels[1]} ELSE {labels[0]} END"
        return f"SELECT data.*,\n  {_prediction(model.encoder, choice)}\nFROM {table};\n"
    names = [f"adtree_sum_{number}" for number in range(1, len(sums) + 1)]
    cases = "".join(
        f"\n    WHEN {' AND '.join(f'{name} >= {later}' for later in names[place + 1 :])} THEN {labels[place]}"
        for place, name in enumerate(names[:-1])
    )
    columns = ",\n    ".join(f"{total} AS {name}" for total, name in zip(sums, names, strict=True))
    choice = _prediction(model.encoder, f"CASE{cases}\n    ELSE {labels[-1]} END")
    return f"SELECT data.*,\n  {choice}\nFROM (\n  SELECT data.*,\n    {columns}\n  FROM {table}\n) AS data;\n"
