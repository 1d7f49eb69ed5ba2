"""A file becomes a lazy map, with axis, unit and geometry."""
