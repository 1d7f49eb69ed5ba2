"""Spectra become classes, uncertainty and evidence."""
