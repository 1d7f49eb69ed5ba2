"""A file becomes a lazy map or a set of spectra, with axis, unit and geometry."""
