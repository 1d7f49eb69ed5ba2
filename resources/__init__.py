"""The shipped model, its card and the icon."""
