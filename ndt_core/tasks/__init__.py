"""What depends on the kind of target: its encoding, strata, loss, metrics, baseline and decision rule."""
