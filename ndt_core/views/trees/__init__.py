"""Rules as drawings and as lists."""
