"""Trees as drawings and as tables of rules."""
