"""Spectra become a model: simulation, adaptation, calibration and scoring."""
