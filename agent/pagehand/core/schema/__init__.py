"""Checking arguments against a page's JSON Schema, offline and in bounded time."""
