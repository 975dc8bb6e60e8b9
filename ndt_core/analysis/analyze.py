"""A whole analysis in this process, with nothing stored."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd

from ndt_core.analysis.conductor import Conductor
from ndt_core.analysis.ledger import MemoryLedger
from ndt_core.analysis.pool import lasting_pool
from ndt_core.analysis.posing import pose_problem
from ndt_core.analysis.preloading import tiny_frame
from ndt_core.analysis.request import Request
from ndt_core.analysis.result import Result
from ndt_core.decision.choices import Choices
from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.study.holdout.reading import HoldoutSource
from ndt_core.study.settings import MARGIN, Settings
from ndt_core.tables.encoding.spectra import SpectraMethod
from ndt_core.tables.table import Table
from ndt_core.training.trainer import EngineName


def analyze_table(
    table: Table, settings: Settings, choices: Choices | None = None, test_source: HoldoutSource | None = None
) -> Result:
    """Return the result for a table that has been read already. `test_source` is what `choices.test` names."""
    settings.check()
    problem, choices, test = pose_problem(table, settings, choices or Choices(), test_source)
    ledger = MemoryLedger(table, problem, choices, test)
    with lasting_pool() as processes:
        Conductor(ledger, processes).run()
    assert ledger.result is not None
    return ledger.result


def analyze(
    frame: pd.DataFrame | str | os.PathLike[str],
    target: str,
    *,
    protocol: str = "standard",
    depth: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
    drop: Iterable[str] = (),
    positive: Iterable[Any] = (),
    cut: Iterable[float] = (),
    drop_class: Iterable[Any] = (),
    merge_class: Iterable[Any] = (),
    group: str | None = None,
    time: str | None = None,
    metric: str | None = None,
    engine: EngineName = "lanes",
    sweep_only: bool = False,
    all_rows: bool = False,
    task: str = "auto",
    spectra: SpectraMethod | None = None,
    increasing: Iterable[str] = (),
    decreasing: Iterable[str] = (),
    towards: Any = None,
    weight: str | None = None,
    count: str | None = None,
    exposure: str | None = None,
    link: str = "auto",
    use: Iterable[str] = (),
    split_copies: bool = False,
    as_is: bool = False,
    derive: Iterable[str] = (),
    where: str | None = None,
    bands: int | None = None,
    must: Iterable[str] = (),
    no_only_if: bool = False,
    margin: float = MARGIN,
    event: Any = None,
    gain: float | str | None = None,
    cost: float | str | None = None,
    capacity: float | None = None,
    sensitivity: float | None = None,
    refer: float | None = None,
    size: int | None = None,
    refit_all: bool = False,
    questions: int | None = None,
    checklist: int | None = None,
    policy: str | os.PathLike[str] | None = None,
    edit: str | os.PathLike[str] | None = None,
    by: Iterable[str] = (),
    test: pd.DataFrame | str | os.PathLike[str] | None = None,
    suggest: bool = False,
    words: str | os.PathLike[str] | dict[str, Any] | None = None,
    scaled: str | None = None,
) -> Result:
    """Ask whether plain rules are enough to predict `target`.

    The keywords are the flags of `tree-or-not run`. One that the command repeats takes a list or a single value.

    Parameters
    ----------
    frame : pandas.DataFrame, str or path-like
        The table, or a file to read with `read_table`'s defaults.
    target : str
        The column to predict.
    protocol : {"standard", "paper"}, default="standard"
        "paper" is the sweep as it was published.
    depth : int, optional
        The seed tree's depth. By default cross-validation suggests one.
    repeats : int, optional
        How many splits of the rows are drawn. By default they go on until the answer and the model to take are
        settled, which takes from 8 to 30.
    seed : int, default=0
        Seeds the splits and the training.
    drop : list of str, default=()
        Columns to leave out.
    positive : list, default=()
        Labels to set against all the others.
    cut : list of float, default=()
        Where to cut a numeric target into classes.
    drop_class : list, default=()
        Classes whose rows are left out.
    merge_class : list, default=()
        Classes to pool into one.
    group : str, optional
        A column whose equal values stay on one side of each split.
    time : str, optional
        A column by which models are tested on later rows than they learnt from.
    metric : str, optional
        "accuracy", "balanced_accuracy", "macro_f1" or "roc_auc" for classes, where the default follows their skew.
        "r2", the default, or "d2_absolute_error" for a number. "d2_poisson" is for a count, and is the default with
        an exposure.
    engine : {"lanes", "torch"}, default="lanes"
        What trains the networks.
    sweep_only : bool, default=False
        Fit only the seed tree and its smoothed form, and give no verdict.
    all_rows : bool, default=False
        Do not sample a large table.
    task : {"auto", "classification", "regression"}, default="auto"
        By default a target is a regression if it cannot be taken for classes, or is spread as a count is.
    spectra : {"snv", "derivative"}, optional
        How to correct columns that are wavelengths.
    increasing, decreasing : list of str, default=()
        Numbers, dates or ordered levels. As one rises, the event's probability, or the predicted number, never falls,
        or never rises. That holds for every possible row, in every model that the result offers.
    towards : label, optional
        The class whose probability those directions are for. By default it is `event`, or else the second of two.
    weight : str, optional
        A column that says how much each row matters, as a survey's does. It enters every fit, score and cut-off.
    count : str, optional
        A column of whole numbers. Each row stands for that many like rows, which a split may part.
    exposure : str, optional
        A column that says for how long, or over how many, each row's events were counted. Every model then predicts the
        rate per unit of it, and learns by the Poisson loss.
    link : {"auto", "identity", "log"}, default="auto"
        Whether the card and the rate sheet for a number add amounts, or multiply by percentages. By default validation
        chooses, and with an exposure they multiply.
    use : list of str, default=()
        Columns that are known in time, and are features as they stand. That answers a question about one, and undoes
        its repair.
    split_copies : bool, default=False
        Let the copies of a row fall on both sides of a split.
    as_is : bool, default=False
        Repair nothing, and ask no question.
    derive : list of str, default=()
        Further columns, each as "NAME = FORMULA", such as "LTV = Amount / Price". docs/formulas.md has the grammar.
    where : str, optional
        A test such as "Age >= 18". Only the rows that pass it are studied, and the models are for no others.
    bands : int, optional
        The most bands in a question of the card or a line of the rate sheet, besides gaps and any other level.
    must : list of str, default=()
        Columns that the card and the rate sheet ask about at every size.
    no_only_if : bool, default=False
        Give no question an "only if". With any of these three, the model to take is a card or a sheet of that shape,
        and the summary says under "shape" what each costs.
    margin : float, default=0.02
        The smallest gain in score that is worth giving up plain rules for.
    event : label, optional
        The class to act on. Its cut-off comes from `gain` and `cost`, from `capacity` or from `sensitivity`.
    gain, cost : float or str, optional
        What each event that is reached earns, and what acting on one row costs. Either may be a formula, such as
        "0.1 * Amount", which gives each row its own.
    capacity : float, optional
        The largest share of the rows that can be acted on.
    sensitivity : float, optional
        The share of the events that must be caught.
    refer : float, optional
        The share of the rows, around the cut-off, that go to review by hand.
    size : int, optional
        The most numbers that a final model may have. By default validation picks each size.
    refit_all : bool, default=False
        Fit the final models on all rows. They then have no held-out score of their own.
    questions : int, optional
        The most questions that a final model may ask. The model to take is then the best of at most so many.
    checklist : int, optional
        For two classes, also make a checklist of at most so many tick boxes. `Result.model("checklist")` gives it.
    policy : str or path-like, optional
        Today's policy, as a rules file, or as its text if that has a line break. The answer says what the model to take
        gains over it, and `Result.model("policy")` gives it.
    edit : str or path-like, optional
        An edited card or rate sheet, such as an exported `scorecard.rules`. `Result.model("edited")` gives it.
    by : list of str, default=()
        Columns for whose levels, or bands, the results are given too, whether or not the model reads them.
    test : pandas.DataFrame, str or path-like, optional
        Your own test rows, with the target. The final models then learn from every row of `frame`, and are judged on
        these, which choose nothing. The answer still comes from `frame` alone.
    suggest : bool, default=False
        Look for ratios, sums, differences, products and spans of days that would make the scorecard better or shorter.
        The summary lists them under "suggestions", and `derive` takes them.
    words : str, path-like or dict, optional
        A words file, its text, or a dictionary with its keys: a title, a currency, and labels for the actions, classes,
        columns and levels. They change what a person reads, and no prediction. docs/words.md has the keys.
    scaled : str, optional
        The lenders' scale for a card of two classes. With "600:50:20", a score of 600 means odds of 50 to 1 against
        the event, or else against the rarer class, and 20 more points double the odds. `Result.model("scorecard")`
        gives that card.

    Returns
    -------
    Result
        Its `summary` gives the verdict and the scores, and its `model` a model to take away.

    Raises
    ------
    InputError
        For bad input, with the cause and the remedy. Also, before any work, if a column all but gives the target away:
        the message asks whether it is known in time, and `use` or `drop` answers that.

    Examples
    --------
    >>> from ndt_core import analyze
    >>> result = analyze("sample_data/gaussians.csv", "cloud", depth=3, repeats=8)
    >>> result.summary()["verdict"]["answer"]
    'no'
    """
    request = Request.of(locals())
    table = table_from_frame(frame) if isinstance(frame, pd.DataFrame) else load_table(frame)
    return analyze_table(table, request.settings, request.choices, request.test_source)


def warm_up() -> None:
    """Compile the kernels, or load them from numba's cache, before anyone waits for them."""
    analyze(tiny_frame(), "side", depth=2, repeats=2, as_is=True)
