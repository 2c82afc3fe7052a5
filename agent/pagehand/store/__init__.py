"""Where conversations and short-lived records are kept: SQLite or PostgreSQL behind one interface."""

from pagehand.store.store import Store, Summary, default_url

__all__ = ["Store", "Summary", "default_url"]
