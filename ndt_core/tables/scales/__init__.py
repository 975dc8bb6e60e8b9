"""Recognises levels that form a scale: of words such as Low and High, of bands such as 18-24, or of grades."""
