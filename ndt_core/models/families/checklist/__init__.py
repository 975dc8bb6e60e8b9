"""The checklist: a few boxes of one point each, whose count alone gives the chance of the event.

`boxes` lists the tests that a box may make, `search` picks among them, and `family` makes a card of those.
"""
