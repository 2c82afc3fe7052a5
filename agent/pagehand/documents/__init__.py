"""The scripts, plans and suites that people write: reading them, and the templates in them."""
