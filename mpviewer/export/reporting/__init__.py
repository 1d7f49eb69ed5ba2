"""The parts of a report: its tables, charts and words, and the files that hold them."""
