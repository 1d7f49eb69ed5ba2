"""A map becomes filter, particles, sizes and counts."""
