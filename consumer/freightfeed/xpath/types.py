"""The type of each expression, which XPath 1.0 fixes before any file is read."""

from typing import NamedTuple

from freightfeed.xpath.syntax import Call, Expression, Literal, Number, Operation, Texts

NODES, TEXT, NUMBER, BOOLEAN, TEXTS = "nodes", "text", "number", "boolean", "a list of texts"
ARITHMETIC = ("+", "-", "*", "div", "mod")
TABLE_FUNCTIONS = ("lookup", "words")


class Signature(NamedTuple):
    result: str
    parameters: tuple[str, ...] = ()
    optional: int = 0
    """How many trailing parameters are optional. An omitted sole parameter defaults to `.`."""


SIGNATURES = {
    "last": Signature(NUMBER),
    "position": Signature(NUMBER),
    "count": Signature(NUMBER, (NODES,)),
    "id": Signature(NODES, (TEXT,)),
    "local-name": Signature(TEXT, (NODES,), 1),
    "namespace-uri": Signature(TEXT, (NODES,), 1),
    "name": Signature(TEXT, (NODES,), 1),
    "string": Signature(TEXT, (TEXT,), 1),
    "concat": Signature(TEXT, (TEXT,) * 100, 98),
    "starts-with": Signature(BOOLEAN, (TEXT, TEXT)),
    "contains": Signature(BOOLEAN, (TEXT, TEXT)),
    "substring-before": Signature(TEXT, (TEXT, TEXT)),
    "substring-after": Signature(TEXT, (TEXT, TEXT)),
    "substring": Signature(TEXT, (TEXT, NUMBER, NUMBER), 1),
    "string-length": Signature(NUMBER, (TEXT,), 1),
    "normalize-space": Signature(TEXT, (TEXT,), 1),
    "translate": Signature(TEXT, (TEXT, TEXT, TEXT)),
    "boolean": Signature(BOOLEAN, (BOOLEAN,)),
    "not": Signature(BOOLEAN, (BOOLEAN,)),
    "true": Signature(BOOLEAN),
    "false": Signature(BOOLEAN),
    "lang": Signature(BOOLEAN, (TEXT,)),
    "number": Signature(NUMBER, (NUMBER,), 1),
    "sum": Signature(NUMBER, (NODES,)),
    "floor": Signature(NUMBER, (NUMBER,)),
    "ceiling": Signature(NUMBER, (NUMBER,)),
    "round": Signature(NUMBER, (NUMBER,)),
    **dict.fromkeys(TABLE_FUNCTIONS, Signature(TEXT, (TEXT, TEXT))),
}


def type_of(expression: Expression) -> str:
    match expression:
        case Literal():
            return TEXT
        case Number():
            return NUMBER
        case Texts():
            return TEXTS
        case Call(name):
            return SIGNATURES[name].result
        case Operation(operator):
            return NUMBER if operator in ARITHMETIC else BOOLEAN
    return NODES
