"""XPath's functions. Each gets its arguments in the types that `types.SIGNATURES` gives."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from freightfeed.xpath.axes import XML
from freightfeed.xpath.nodes import Node, Nodes
from freightfeed.xpath.values import total

_SPACE = re.compile(r"[ \t\r\n]+")


def _rounding(whole: Callable[[float], int]) -> Callable[[float], float]:
    return lambda value: float(whole(value)) if math.isfinite(value) else value


_round = _rounding(lambda value: math.floor(value + 0.5))


def _substring(text: str, start: float, length: float | None = None) -> str:
    first = _round(start)
    stop = math.inf if length is None else first + _round(length)
    if not first < stop:
        return ""
    return text[int(min(max(first - 1, 0), len(text))) : int(min(max(stop - 1, 0), len(text)))]


@lru_cache(maxsize=256)
def _replacements(old: str, new: str) -> dict[int, str]:
    return {ord(old[at]): new[at : at + 1] for at in reversed(range(len(old)))}


def _qualified_name(nodes: Nodes) -> str:
    if not nodes or not nodes[0].namespace:
        return nodes[0].name if nodes else ""
    node = nodes[0]
    prefixes = {uri: prefix for prefix, uri in node.element.nsmap.items() if prefix} | {XML: "xml"}
    prefix = node.element.prefix if node.is_element else prefixes.get(node.namespace)
    return f"{prefix}:{node.name}" if prefix else node.name


def _divide(left: float, right: float) -> float:
    if right:
        return left / right
    return left * math.copysign(math.inf, right)


def _speaks(node: Node, language: str) -> bool:
    for above in node.lineage():
        if (stated := above.element.get(f"{{{XML}}}lang")) is not None:
            return f"{stated}-".lower().startswith(f"{language}-".lower())
    return False


def _identified(node: Node, ids: str) -> Nodes:
    def search(at: Node) -> list[Node]:
        own = [at] * (at.element.get(f"{{{XML}}}id") in ids.split())
        return own + [found for child in at.children() for found in search(child)]

    return search(node.tree.record or node)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "count": lambda nodes: float(len(nodes)),
    "local-name": lambda nodes: nodes[0].name if nodes else "",
    "namespace-uri": lambda nodes: nodes[0].namespace if nodes else "",
    "name": _qualified_name,
    "string": str,
    "concat": lambda *texts: "".join(texts),
    "starts-with": str.startswith,
    "contains": str.__contains__,
    "substring-before": lambda text, mark: text[: max(text.find(mark), 0)],
    "substring-after": lambda text, mark: text.partition(mark)[2] if mark else text,
    "substring": _substring,
    "string-length": lambda text: float(len(text)),
    "normalize-space": lambda text: _SPACE.sub(" ", text).strip(" "),
    "translate": lambda text, old, new: text.translate(_replacements(old, new)),
    "boolean": bool,
    "not": lambda value: not value,
    "true": lambda: True,
    "false": lambda: False,
    "number": float,
    "sum": total,
    "floor": _rounding(math.floor),
    "ceiling": _rounding(math.ceil),
    "round": _round,
    "+": float.__add__,
    "-": float.__sub__,
    "*": float.__mul__,
    "div": _divide,
    "mod": lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else math.nan,
}
OF_THE_NODE: dict[str, Callable[[Node, str], Any]] = {"lang": _speaks, "id": _identified}
