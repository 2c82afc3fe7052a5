"""The limits that an owner can set."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Limits:
    message_chars: int = 32_000
    """The length of a visitor's message."""
    catalog_tools: int = 2_000
    """The number of tools in a catalog."""
    catalog_bytes: int = 4_000_000
    """The size of a catalog as JSON."""
    schema_depth: int = 32
    """The nesting of a tool's schema or a call's arguments."""
    result_bytes: int = 1_000_000
    """The size of a result, which is cut with a marker beyond it."""
    steps: int = 25
    """The model requests in a turn, after which the visitor may continue."""
    call_seconds: float = 60
    """How long a call may run. Time spent waiting for a person does not count."""
    messages_per_minute: int = 30
    """Messages and retries from one visitor. Anonymous visitors count by client address."""
    connections_per_minute: int = 300
    """Connections and renewals from one visitor, counted like messages."""
    visitor_tokens_per_day: int = 2_000_000
    """Model tokens for one visitor in 24 hours, counted like messages."""
    server_tokens_per_day: int = 100_000_000
    """Model tokens for all visitors together in 24 hours."""
