"""The ways in which a single cell can spell a number, a date or a gap."""
