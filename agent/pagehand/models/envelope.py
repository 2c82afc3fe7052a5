"""What LiteLLM would put around a conversation: the address, the headers and the parameters.

LiteLLM builds a sample request once. The direct route is taken only if it can reproduce that request.
"""

import os
import ssl
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from yarl import URL

from pagehand.core.data import Json
from pagehand.models import anthropic, relay
from pagehand.models.chunks import Chunk
from pagehand.models.menu import Function, Offer
from pagehand.models.messages import Piece
from pagehand.models.request import Request, cache_marked, system_message
from pagehand.models.sdk import litellm
from pagehand.models.target import Target

_PLAIN = {
    *("temperature", "top_p", "seed", "stop", "max_tokens", "max_completion_tokens"),
    *("reasoning_effort", "thinking", "parallel_tool_calls", "extra_headers"),
}
"""The parameters that do nothing but appear in the request."""
_SETTINGS = (
    *("callbacks", "input_callback", "success_callback", "failure_callback"),
    *("_async_input_callback", "_async_success_callback", "_async_failure_callback"),
    *("cache", "headers", "api_base", "api_key", "organization", "aclient_session", "modify_params"),
    *("model_alias_map", "max_budget", "pre_call_rules", "post_call_rules"),
)
_decode = msgspec.json.Decoder(Chunk).decode


def customised() -> bool:
    """Whether the owner has set LiteLLM up to do more than send. It adds the `cache` callback itself."""
    settings = vars(litellm)
    return any((value := settings.get(name)) and value != ["cache"] for name in _SETTINGS)


@dataclass(frozen=True, repr=False)
class Envelope:
    url: URL
    headers: dict[str, str]
    parameters: bytes
    """A JSON object."""
    native: bool
    proxy: str | None
    ssl: ssl.SSLContext | bool

    def body(self, request: Request) -> bytes:
        members = anthropic.conversation(request) if self.native else _conversation(request)
        return b"%b,%b}" % (self.parameters[:-1], members)

    def decoder(self) -> Callable[[bytes], Chunk]:
        return anthropic.Events().decode if self.native else _decode


def _conversation(request: Request) -> bytes:
    messages = b'"messages":[%b]' % b",".join([piece.json for piece in request.pieces])
    tools = b",".join([function.openai for function in request.offer.functions])
    return b'"tools":[%b],%b' % (tools, messages) if tools else messages


Shape = tuple[bool, bool, bool]


def shape(request: Request) -> Shape:
    """What LiteLLM's parameters depend on: tools, calls where there are no tools, and thinking."""
    tools = bool(request.offer.functions)
    return tools, tools or any("tool_calls" in piece.message for piece in request.pieces), request.thinks


def envelopes(target: Target) -> dict[Shape, Envelope]:
    """One for each shape of request that can go the direct way."""
    found = {}
    if target.provider in ("openai", "anthropic") and set(target.parameters) <= _PLAIN:
        for tools, calls in ((True, True), (False, True), (False, False)):
            for thinks in (True, False):
                if envelope := _envelope(target, _sample(target, tools, calls, thinks)):
                    found[tools, calls, thinks] = envelope
    return found


def budgets_thinking(target: Target) -> bool:
    """Whether Claude thinks on a fixed budget, and then insists on its thinking from earlier in the turn."""
    asked = {
        key: target.parameters[key] for key in ("thinking", "reasoning_effort") if key in target.parameters
    }
    if target.reader.family != "claude" or not asked:
        return False
    try:
        mapped = litellm.get_optional_params(target.model, custom_llm_provider=target.provider, **asked)
    except Exception:
        return False
    return bool(mapped.get("thinking", {}).get("type") == "enabled")


def _sample(target: Target, tools: bool, calls: bool, thinks: bool) -> Request:
    marked = target.reader.family == "claude"
    call = {"id": "a23456789", "type": "function", "function": {"name": "look", "arguments": '{"at":"x"}'}}
    pieces = [system_message("", marked), Piece({"role": "user", "content": "Look."})]
    if calls:
        pieces.append(Piece({"role": "assistant", "tool_calls": [call]}))
        pieces.append(Piece({"role": "tool", "tool_call_id": call["id"], "content": "Seen."}))
    if marked:
        pieces.append(cache_marked(pieces.pop()))
    schema = {"type": "object", "properties": {"at": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}
    return Request(pieces, Offer((Function("look", "Looks.", schema),) if tools else ()), thinks)


def _envelope(target: Target, sample: Request) -> Envelope | None:
    native = target.provider == "anthropic"
    try:
        built = (_anthropic if native else _openai)(target, relay.arguments(target, sample))
    except Exception:
        return None  # `acompletion` will meet the same fault, and report it.
    if built is None:
        return None
    address, headers, body = built
    url = URL(address)
    changing = ("messages", "system", "tools") if sample.offer.functions else ("messages", "system")
    envelope = Envelope(
        url=url,
        headers=headers | target.parameters.get("extra_headers", {}),
        parameters=msgspec.json.encode({key: value for key, value in body.items() if key not in changing}),
        native=native,
        proxy=None
        if urllib.request.proxy_bypass(url.host or "")
        else urllib.request.getproxies().get(url.scheme),
        ssl=litellm.llms.custom_httpx.http_handler.get_ssl_configuration(),
    )
    faithful = msgspec.json.decode(envelope.body(sample)) == msgspec.json.decode(msgspec.json.encode(body))
    return envelope if faithful and not url.query else None


def _mapped(target: Target, given: Json) -> tuple[Any, Json]:
    config = litellm.utils.ProviderConfigManager.get_provider_chat_config(
        target.model, litellm.LlmProviders(target.provider)
    )
    given = {key: value for key, value in given.items() if key != "extra_headers"}
    mapped = litellm.get_optional_params(target.model, custom_llm_provider=target.provider, **given)
    mapped.pop("max_retries", None)
    return config, mapped | mapped.pop("extra_body", {})


def _openai(target: Target, given: Json) -> tuple[str, dict[str, str], Json] | None:
    base = litellm.main._resolve_openai_api_base(target.api_base)
    key = target.api_key or os.getenv("OPENAI_API_KEY")
    bridge, model = litellm.main.responses_api_bridge_check(
        target.model,
        "openai",
        None,
        given.get("tools"),
        given.get("reasoning_effort"),
        api_base=target.api_base,
    )
    accounts = any(map(os.getenv, ("OPENAI_ORGANIZATION", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")))
    if not key or accounts or bridge.get("mode") not in (None, "chat") or model != target.model:
        return None
    config, mapped = _mapped(target, given)
    mapped.pop("extra_body", None)
    body = config.transform_request(model, given["messages"], mapped, {"api_base": base}, {})
    return f"{base.rstrip('/')}/chat/completions", {"authorization": f"Bearer {key}"}, body


def _anthropic(target: Target, given: Json) -> tuple[str, dict[str, str], Json] | None:
    base = target.api_base or os.getenv("ANTHROPIC_API_BASE") or os.getenv("ANTHROPIC_BASE_URL")
    key = target.api_key or os.getenv("ANTHROPIC_API_KEY")
    if not key or os.getenv("LITELLM_ANTHROPIC_DISABLE_URL_SUFFIX") or "extra_headers" in given:
        return None
    url = litellm.main.ensure_api_route(base or "https://api.anthropic.com", "v1/messages")
    config, mapped = _mapped(target, given)
    messages, settings = given["messages"], {"api_base": url}
    headers = config.validate_environment({}, target.model, messages, mapped, settings, key, url)
    body = config.transform_request(target.model, messages, mapped, settings, headers)
    headers = litellm.anthropic_beta_headers_manager.update_headers_with_filtered_beta(headers, "anthropic")
    return url, headers, body | {"stream": True}
