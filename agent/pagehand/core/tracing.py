"""Spans under OpenTelemetry's GenAI conventions. They hold no message text, arguments or results."""

from contextlib import AbstractContextManager, nullcontext

from opentelemetry import trace

from pagehand.core.events import Call, Usage

_tracer = trace.get_tracer("pagehand")


def _span(
    operation: str, subject: str, attributes: dict[str, str], kind: trace.SpanKind = trace.SpanKind.INTERNAL
) -> AbstractContextManager[trace.Span]:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):  # Nobody has set tracing up.
        return nullcontext(trace.INVALID_SPAN)
    return _tracer.start_as_current_span(
        f"{operation} {subject}",
        kind=kind,
        attributes={"gen_ai.operation.name": operation, **attributes},
        record_exception=False,
        set_status_on_exception=False,
    )


def turn_span(conversation: str) -> AbstractContextManager[trace.Span]:
    attributes = {"gen_ai.agent.name": "pagehand", "gen_ai.conversation.id": conversation}
    return _span("invoke_agent", "pagehand", attributes)


def step_span(model: str) -> AbstractContextManager[trace.Span]:
    attributes = {"gen_ai.request.model": model, "gen_ai.provider.name": model.partition("/")[0]}
    return _span("chat", model, attributes, trace.SpanKind.CLIENT)


def call_span(call: Call) -> AbstractContextManager[trace.Span]:
    return _span("execute_tool", call.name, {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id})


def note_usage(span: trace.Span, usage: Usage) -> None:
    span.set_attributes(
        {"gen_ai.usage.input_tokens": usage.input, "gen_ai.usage.output_tokens": usage.output}
    )


def note_failure(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)
