"""One model at one provider: what LiteLLM knows of it, what it costs, and what its failures mean."""

import os
from urllib.parse import urlsplit

from pagehand.core.data import Json
from pagehand.core.errors import SetupError
from pagehand.core.events import Usage
from pagehand.models.failures import Failure, redacted
from pagehand.models.messages import Family, Reader
from pagehand.models.sdk import litellm

UNKNOWN_WINDOW = 32_000
LARGEST_WINDOW = 128_000
"""Unless the owner asks for more. Every step pays for the whole prompt, and some prices double beyond it."""
CLAUDE_OUTPUT = 16_000

_OURS = {"model", "messages", "tools", "stream", "stream_options", "max_retries", "num_retries", "n"}
_KEYED = {"openai", "anthropic", "gemini", "mistral", "deepseek"}
"""Providers that take nothing but a key. Others have further ways to sign in."""
_NO_KEY = "none"
"""For a server of the owner's that asks for no key. LiteLLM insists on one."""


class Target:
    def __init__(
        self, name: str, api_base: str | None, api_key: str | None, window: int | None, parameters: Json
    ) -> None:
        _check(api_base, window, parameters)
        # Under `ollama/`, LiteLLM only imitates tools in the prompt.
        self.route = f"ollama_chat/{name.removeprefix('ollama/')}" if name.startswith("ollama/") else name
        self.name = name
        try:
            self.model, self.provider, key, _ = litellm.get_llm_provider(self.route, api_base=api_base)
        except Exception:
            self.model = ""
        if not self.model:
            raise SetupError(
                f"The model {name!r} names no known provider. Write it as PROVIDER/MODEL, such as "
                "anthropic/claude-sonnet-4-5, or as openai/MODEL with the address of an OpenAI-style server."
            )
        self.api_base = api_base
        self.key_names = [] if api_key or key else self._missing_keys()
        open_server = api_base and self.key_names and self.provider in _KEYED
        self.api_key = api_key or key or (_NO_KEY if open_server else None)
        info = self._info()
        self.reader = Reader(name, _family(self.provider, self.model), bool(info.get("supports_vision")))
        self.window = window or min(info.get("max_input_tokens") or UNKNOWN_WINDOW, LARGEST_WINDOW)
        self.parameters = self._defaults(info, parameters) | parameters
        self._prices = self._unit_prices() if info.get("input_cost_per_token") is not None else None

    def _missing_keys(self) -> list[str]:
        missing = litellm.validate_environment(self.route)["missing_keys"]
        return [] if litellm.api_key else [name for name in missing if name.endswith("_API_KEY")]

    def _info(self) -> Json:
        """From LiteLLM's bundled table. Its `get_model_info` would ask some providers over the network."""
        for name in (f"{self.provider}/{self.model}", self.model):
            if info := litellm.model_cost.get(name):
                return dict(info)
        return {}

    def _defaults(self, info: Json, parameters: Json) -> Json:
        if self.provider == "ollama_chat":
            return {"num_ctx": self.window}  # Ollama would silently cut the prompt to its own default.
        if self.reader.family == "claude" and "max_completion_tokens" not in parameters:
            wanted = CLAUDE_OUTPUT + parameters.get("thinking", {}).get("budget_tokens", 0)
            return {"max_tokens": min(wanted, info.get("max_output_tokens") or wanted)}
        return {}

    @property
    def keyless(self) -> bool:
        """Whether a request is sure to be refused."""
        sure = self.provider in _KEYED
        return sure and bool(self.key_names) and not self.api_key and not any(map(os.getenv, self.key_names))

    def _cost(self, input: int, cached: int, written: int, output: int) -> float:
        costs = litellm.cost_per_token(
            self.model,
            custom_llm_provider=self.provider,
            prompt_tokens=input,
            completion_tokens=output,
            cache_read_input_tokens=cached,
            cache_creation_input_tokens=written,
        )
        return float(sum(costs))

    def _unit_prices(self) -> list[float] | None:
        """For a token that is fresh, read from the cache, written to it, or produced."""
        try:
            return [self._cost(*unit) for unit in ((1, 0, 0, 0), (1, 1, 0, 0), (1, 0, 1, 0), (0, 0, 0, 1))]
        except Exception:
            return None

    def usage(self, input: int, output: int, cached: int = 0, written: int = 0) -> Usage:
        cost = None
        if self._prices and input > 100_000:  # Where prices may have tiers.
            cost = self._cost(input, cached, written, output)
        elif self._prices:
            counts = (max(0, input - cached - written), cached, written, output)
            cost = round(sum(count * price for count, price in zip(counts, self._prices, strict=True)), 10)
        return Usage(input=input, cached=cached, output=output, cost=cost)

    def explain(self, failure: Failure) -> str:
        """One line for the owner, which says what to do."""
        address = self.api_base.partition("?")[0] if self.api_base else self.provider
        key = " or ".join(self.key_names) or f"{self.provider.upper()}_API_KEY"
        what, advice = {
            "key": ("needs a valid key", f"Set {key}, or pass api_key"),
            "missing": (f"was not found at {address}", "Check the model's name and api_base"),
            "overflow": ("has too small a window", "Set context_window, or shorten the instructions"),
            "rejected": (
                "refused the request",
                "Check the model's name and parameters, and that it takes tools",
            ),
            "busy": ("is busy or failing", "Try again later, check your quota, or set fallbacks"),
            "unreachable": (f"cannot be reached at {address}", "Check api_base and that the server is up"),
            "broken": ("broke off its answer", "Try again, or set fallbacks"),
            "stalled": ("went silent", "Raise timeout if it is just slow, or set fallbacks"),
        }[failure.kind]
        settings = {"api_key": None if self.api_key == _NO_KEY else self.api_key, **self.parameters}
        detail = redacted(failure.detail, settings)[:300].rstrip(".")
        cause = ": ".join(filter(None, (f"HTTP {failure.status}" if failure.status else "", detail)))
        return f"The model {self.name} {redacted(what, settings)}{f' ({cause})' if cause else ''}. {advice}."


def _family(provider: str, model: str) -> Family:
    """By name, since clouds and gateways serve these models under their own prefixes."""
    name = f"{provider}/{model}".lower()
    if "deepseek" in name and provider != "anthropic":
        return "deepseek"
    if provider == "openai":  # Whatever is behind it, OpenAI's protocol has no place for their extras.
        return ""
    return "claude" if "claude" in name or provider == "anthropic" else "gemini" if "gemini" in name else ""


def _check(api_base: str | None, window: int | None, parameters: Json) -> None:
    try:
        address = urlsplit(api_base or "http://default")
        valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise SetupError("api_base must be an http or https address, such as http://127.0.0.1:8080/v1.")
    if address.username is not None:
        raise SetupError("api_base cannot hold a user name or password. Use api_key or extra_headers.")
    if window is not None and window < 1_024:
        raise SetupError("context_window must be at least 1,024 tokens.")
    if taken := sorted(_OURS & set(parameters)):
        raise SetupError(f"Pagehand sets {', '.join(taken)} itself. Leave it out of the model's parameters.")
