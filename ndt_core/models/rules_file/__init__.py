"""The rules file: one format for an exported card, an edited one and a policy. It is parsed, and never evaluated."""
