"""The rules file: one format for an exported card, an edited one and a policy. It is parsed, and never evaluated.

A rate sheet's file has the same tests, with amounts and rates in place of points. The `sheet_` modules are for it.
"""
