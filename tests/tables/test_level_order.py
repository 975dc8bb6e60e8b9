import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.reading.reader import read_table, table_from_frame
from ndt_core.tables.level_order import scale_order
from ndt_core.tables.target.classes import make_labels


@pytest.mark.parametrize(
    "scale",
    [
        "Low|Medium|High|VERY_HIGH",
        "low risk|medium risk|high risk",
        "Strongly disagree|Disagree|Neither agree nor disagree|Somewhat agree|Strongly agree",
        "Not at all likely|Slightly likely|Very likely|Extremely likely",
        "Never|Rarely|Sometimes|Often|Always",
        "1 - Poor|2 - Fair|3 - Good",
        "Very_Poor|Poor|Fair|Below_Average|Average|Above_Average|Good|Excellent",
        "Poor|Below average|Fair|Good",
        "Poor|Fair|Typical|Good|Excellent",
        "XS|S|M|L|XL",
        "Under 18|18-24|25 to 64|65+",
        "Less than $9,000|$9,000 - $24,999|$25,000 - $99,999|$100,000 or more",
        "<5k|5-20k|20k-100k|>100k",
        "< 1 year|1 year|2 years|10+ years",
        "(0, 2]|(2, 10]|(10, 30]",
    ],
)
def test_a_scale_is_put_in_order(scale):
    levels = scale.split("|")
    assert scale_order(np.random.default_rng(0).permutation(levels).tolist()) == levels
    assert scale_order(levels[::-1]) == levels


@pytest.mark.parametrize(
    "levels",
    [
        *("red|green|blue", "Low|High", "Low|High|Don't know", "1|2|3", "b1|b2|b3", "12A|14A|15A"),
        *("1-5|3-8|9-12", "6 months|1 year|2 years", "1 Sales|2 HR|3 IT", "555-1234|555-9876|556-1000"),
    ],
)
def test_other_levels_have_no_order(levels):
    assert scale_order(levels.split("|")) is None


def test_the_analyst_and_the_source_can_give_an_order():
    data = b"stage,code\nlead,3\nWon,1\noffer,2\n"
    frame = read_table(data, order={"stage": ["lead", "offer", "won", "renewed"], "code": [3, 2, 1]})
    for again in (frame, table_from_frame(frame).frame):
        assert [(each.cat.ordered, each.cat.categories.tolist()) for _, each in again.items()] == [
            (True, ["lead", "offer", "Won"]),
            (True, ["3", "2", "1"]),
        ]
    with pytest.raises(InputError, match='lacks "Won"'):
        read_table(data, order={"stage": ["lead", "offer"]})


def test_the_classes_of_a_target_follow_its_scale():
    table = table_from_frame(pd.DataFrame({"y": ["Low", "Medium", "High"] * 4}))
    labels = make_labels(table, "y")
    assert table.frame["y"].cat.ordered
    assert (labels.classes, labels.codes[:3].tolist()) == (("Low", "Medium", "High"), [0, 1, 2])
