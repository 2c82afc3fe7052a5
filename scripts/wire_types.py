"""Print the TypeScript types of the wire messages: `python scripts/wire_types.py > widget/src/wire.ts`."""

import json
from typing import Any

from msgspec import inspect

from pagehand.core.catalog import Tool
from pagehand.core.events import Event
from pagehand.server import wire

ROOTS = {"Event": Event, "Inbound": wire.Inbound, "Outbound": wire.Outbound}
SCALARS: dict[type, str] = {
    inspect.StrType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
    inspect.AnyType: "unknown",
    inspect.RawType: "Tool[]",
}
interfaces: dict[str, str] = {}


def typescript(node: inspect.Type) -> str:
    match node:
        case inspect.StructType():
            return interface(node)
        case inspect.UnionType():
            return " | ".join(map(typescript, node.types))
        case inspect.LiteralType():
            return " | ".join(map(json.dumps, node.values))
        case inspect.ListType() | inspect.VarTupleType():
            is_event = node.item_type == inspect.type_info(Event)
            return f"{'Event' if is_event else typescript(node.item_type)}[]"
        case inspect.DictType():
            return f"Record<string, {typescript(node.value_type)}>"
    return SCALARS[type(node)]


def interface(node: inspect.StructType) -> str:
    lines = [f"  type: {json.dumps(node.tag)};"] if node.tag else []
    for field in node.fields:
        # A default is left out of the JSON, unless it is made anew each time, as ids and times are.
        always = field.required or (callable(field.default_factory) and field.default_factory is not dict)
        lines.append(f"  {field.name}{'' if always else '?'}: {typescript(field.type)};")
    name = node.cls.__name__
    interfaces[name] = "\n".join([f"export interface {name} {{", *lines, "}"])
    return name


def main() -> None:
    others: list[Any] = [Tool, wire.TicketRequest, wire.Grant, wire.PairingRequest, wire.PairingReply]
    for other in others:
        typescript(inspect.type_info(other))
    unions = [f"export type {name} = {typescript(inspect.type_info(root))};" for name, root in ROOTS.items()]
    print("// Generated from the Python definitions by scripts/wire_types.py. Do not edit.\n")
    print("\n\n".join([*interfaces.values(), *unions]))


if __name__ == "__main__":
    main()
