"""An analysis becomes figures, tables and a saved file."""
