"""The checklist: a few boxes of one point each, whose count alone gives the chance of the event.

`boxes` lists the tests that a box may make, and `search` picks among them. It is no contender, so the card is made
in `decision/own/`.
"""
