"""Checks of a browser (probe), of a page's tools (verify) and of a model's choices (eval)."""
