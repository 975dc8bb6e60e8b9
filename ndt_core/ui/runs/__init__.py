"""Opening, watching, sharing and listing runs."""
