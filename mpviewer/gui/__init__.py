"""Shows state and sends commands; the only importer of Qt."""
