"""Recognises levels that form a scale: of words such as Low, Medium and High, or of bands such as 18-24 and 65+."""
