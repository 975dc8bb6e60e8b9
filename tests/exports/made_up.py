"""Tables with the warts of real exports, models drawn at random from the forms, and the three databases."""

import csv
import io
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import psycopg

from ndt_core.models.condition import Condition
from ndt_core.models.description.bands import Bands
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.forms.rules import Rules
from ndt_core.models.model import Model
from ndt_core.models.registry import FAMILIES
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.reading.reader import load_table
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from ndt_core.tables.encoding.features import ROLES_OF_KIND, Feature
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.tasks.regression import Regression

DATABASES = ["sqlite", "duckdb", "postgres"]
GAPS = ["", "", "?", "NA", "n/a", "-", ".", "NULL", "#DIV/0!", "\t?", " "]
OPTIONS = ReadOptions(missing=("-999", "unknown", "1900-01-01"), keep=("--",))


def warty_columns(random, rows):
    """Each column's cells as a file would hold them, under its header as typed."""

    def pick(choices):
        return random.choice(choices, rows).tolist()

    def among(cells, others, share=0.12):
        return [other if random.random() < share else cell for cell, other in zip(cells, pick(others), strict=True)]

    def padded(cells):
        return [
            f"{left}{cell}{right}"
            for left, cell, right in zip(pick(["", "", "\t"]), cells, pick(["", " ", "\u00a0"]), strict=True)
        ]

    numbers, seconds = random.normal(50, 30, (4, rows)), random.integers(0, 9000, rows).tolist()
    moments = pd.Timestamp("1967-01-01") + pd.to_timedelta(random.integers(0, 60 * 365 * 1440, rows), "min")
    stamps = [
        each.strftime(form)
        for each, form in zip(moments, pick(["%F", "%F %H:%M", "%FT%TZ", "%F %T-05:00", "%F %T.5+0930"]), strict=True)
    ]
    towns = ["O'Neil", "Évry", "New York", "Größe", "100%_", "--", "Acme Inc."]
    return {
        " credit\nscore\u00a0": padded(
            among([f"{x:.2f}" for x in numbers[0]], [*GAPS, "-999", "-999.0", "<0.4", "1e2", "Unknown"])
        ),
        'the "weight"': among([f"{x:.1f} kg".replace(".", ",") for x in numbers[1]], [*GAPS, "1.234,5 kg"]),
        "price": among([f"${abs(x) * 40:,.2f}" for x in numbers[2]], [*GAPS, "-$5.00", "$1,200"]),
        "lap duration": among([f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}".removeprefix("0:") for s in seconds], GAPS),
        "start": among([f"{s % 12 + 1}:{s % 60:02} {'ap'[s % 7 % 2]}m" for s in seconds], [*GAPS, "13:05"]),
        "when": padded(among(stamps, [*GAPS, "1900-01-01", "2000-02-29", "1999-12-31 23:30-01"])),
        "town": padded(among(pick(towns), [*GAPS, "unknown", "UNKNOWN", "new  york.", "o'neil", "ÉVRY"], 0.2)),
        "member": among(pick(["Yes"]), [""], 0.5),
        "allele": among(pick(["a", "A", "Aa"]), GAPS),
        "plan": among(pick(["1", "2", "2.5", "10", "x"]), ["1.0", "-999", ""]),
    }


def file_of(columns, separator=";"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def encoded(data, options=OPTIONS, derived=()):
    """The encoder that training would learn from a file, and the file's rows as it reads them."""
    table = load_table(data, options)
    cells = cells_of(table.frame, table.frame.columns)
    formats = {column.name: column.format for column in table.columns}
    encoder = fit_encoder(cells, np.arange(len(table.frame)), formats, derived)
    return encoder, encoder.encode(cells)


def random_features(random, columns):
    """Every role of every column."""
    features = []
    for name, source in columns.inputs.items():
        for role in ROLES_OF_KIND[source.kind]:
            fill, other = random.integers(0, 2, 2).astype(float).tolist()
            if role == "gap":
                features.append(Feature(name, role))
            elif source.kind == "categorical":
                levels = tuple(source.levels[:: random.integers(2, 4)]) * (role == "set")
                scores = tuple(random.normal(size=len(source.levels)).tolist()) * (role == "score")
                features.append(Feature(name, role, fill, levels, other, scores))
            else:
                low, middle, high = np.nanquantile(columns.measured(name, role), [0.1, 0.5, 0.9]).tolist()
                limits = {"low": low if fill else None, "high": high if other else None} if role == "value" else {}
                features.append(Feature(name, role, middle, **limits))
    return features


def _random_tree(random, columns, features, outputs, adds):
    decisions, leaves = [], [0]
    for number in range(10):
        own = tuple(features[place] for place in random.choice(len(features), random.choice([1, 1, 3]), replace=False))
        weights = (1.0,) if len(own) == 1 else tuple((random.normal(size=3) / _spreads(columns, own)).tolist())
        values = np.unique(Condition(own, weights, 0).project(columns))
        middle = values[(len(values) - 1) // 2 :][:2].mean()
        parent = int(random.integers(0, number + 1)) if adds else leaves.pop(int(random.integers(min(len(leaves), 2))))
        decisions.append(TreeDecision(parent, Condition(own, weights, float(middle))))
        leaves += [2 * number + 1, 2 * number + 2]
    values = random.normal(size=(21, outputs))
    values[[] if adds else [decision.parent for decision in decisions]] = 0
    return RuleTree(tuple(decisions), values)


def _spreads(columns, features):
    return np.array([columns.values(feature).std() or 1.0 for feature in features])


def _random_card(random, columns, classes):
    """A question on every column and every part of a date. Edges are values that occur, so that ties are tried."""
    blocks, outputs = [], classes if classes > 2 else 1
    for name, source in columns.inputs.items():
        for role in ["set"] if source.kind == "categorical" else measured_roles(source):
            if role == "set":
                bands = Bands(name, role, groups=tuple(filter(None, (source.levels[:1], source.levels[2::2]))))
            else:
                edges = np.nanquantile(columns.measured(name, role), [0.2, 0.5, 0.8], method="lower")
                bands = Bands(name, role, tuple(np.unique(edges).tolist()))
            block = Block(bands, random.integers(-3, 9, (len(bands), outputs)), random.uniform(0, 5, outputs))
            if blocks and random.random() < 0.4:
                parent = int(random.integers(len(blocks)))
                when = random.permutation(len(blocks[parent].bands))[1:]
                block = replace(block, parent=parent, when=tuple(sorted(when.tolist())))
            blocks.append(block)
    card = Card(tuple(blocks), (0,) * outputs, 0.15, 0.0, not classes)
    middle = np.median(card.totals(columns), axis=0)
    if outputs > 1:
        return replace(card, start=tuple((middle.max() - middle).astype(int).tolist()))
    return replace(card, intercept=-0.15 * float(middle[0]))


def _boosted(random, columns, features, classes):
    """Fitted to a target that hangs on every feature."""
    signal = (columns.matrix(features) / _spreads(columns, features)) @ random.normal(size=len(features))
    targets = pd.qcut(signal, classes, labels=False) if classes else signal - signal.mean()
    task = Classification(tuple("abc"[:classes]), tuple(np.bincount(targets))) if classes else Regression(len(signal))
    return FAMILIES["boosting"].refit(TrainingData(task, EncodedRows(columns, targets, np.ones(len(signal)))), 0, 12)


def random_model(random, encoder, columns, form, classes, event=None, cutoff=None):
    """`form` is "tree", "adtree", "linear", "card" or "boosting". No `classes` make a regression."""
    features, outputs = tuple(random_features(random, columns)), classes or 1
    if form == "linear":
        weights = 0.4 * random.normal(size=(outputs, len(features))) / _spreads(columns, features)
        form = LinearModel(features, columns.matrix(features).mean(axis=0), weights, random.normal(size=outputs))
    elif form == "card":
        form = _random_card(random, columns, classes)
    elif form == "boosting":
        form = _boosted(random, columns, features, classes)
    elif form == "tree":
        form = Rules((_random_tree(random, columns, features, outputs, adds=False),))
    else:
        trees = tuple(
            _random_tree(random, columns, features, 1, adds=True) for _ in range(classes if classes > 2 else 1)
        )
        form = Rules(trees, "half_log_odds" if classes else "identity")
    labels, class_weights = ("it's", '"b"', "c;d")[:classes], tuple(random.uniform(0.5, 2, classes).tolist())
    rule = ClassRule(labels, class_weights, event, cutoff) if classes else NumberRule((0.0,), (-1.0, -2.0), (1.0, 3.0))
    return Model("y", encoder.for_columns(feature.column for feature in form.features), form, rule)


def connected(database, request):
    if database == "postgres":
        url = request.getfixturevalue("postgres_url").replace("+psycopg", "")
        return closing(psycopg.connect(url, options="-c jit=off"))
    return closing({"sqlite": sqlite3, "duckdb": duckdb}[database].connect(":memory:"))


def fill(connection, columns, types=None):
    """Makes the table `data`, of texts unless `types` names another type for a column."""
    names = ['"' + name.replace('"', '""') + '" ' + (types or {}).get(name, "TEXT") for name in columns]
    connection.execute("DROP TABLE IF EXISTS data")
    connection.execute(f"CREATE TABLE data ({', '.join(names)})")

    def literal(cell):
        return "NULL" if cell is None else "'" + str(cell).replace("'", "''") + "'"

    rows = (f"({', '.join(map(literal, row))})" for row in zip(*columns.values(), strict=True))
    connection.execute(f"INSERT INTO data VALUES {', '.join(rows)}")


def ask(connection, query):
    """Each column of the result, by name."""
    found = connection.execute(query)
    return dict(
        zip((each[0] for each in found.description), map(list, zip(*found.fetchall(), strict=True)), strict=True)
    )
