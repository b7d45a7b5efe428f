"""Conditions that raise Flagged if the file does not decide them, and hints for those flags."""

import re
from collections.abc import Callable

from freightfeed.mapping.language import Language
from freightfeed.mapping.sources import CodeCondition
from freightfeed.record.flags import FlagCode, Flagged
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.syntax import Expression, without_prefixes
from freightfeed.xpath.types import BOOLEAN, NODES, TEXT, type_of
from freightfeed.xpath.values import tidied

_PLAIN_PATH = re.compile(r"[\w@:./\[\]='-]{1,60}")


def at_paths(*paths: object) -> str:
    """Such as "at Header/Total". Complex XPath is left out, since operators read the hints."""
    plain = [path for path in paths if isinstance(path, str) and _PLAIN_PATH.fullmatch(path)]
    return f"at {' or '.join(plain)}" if len(plain) == len(paths) else "at the expected place"


def sign_by_code(condition: CodeCondition) -> Callable[[str | None], bool]:
    answers = dict.fromkeys(map(str.upper, condition.otherwise), False)
    answers |= dict.fromkeys(map(str.upper, condition.is_), True)
    code = f"the code {at_paths(condition.path)} that tells a charge from a credit"
    unlisted = f"the sign is unknown: {code} is not one that the mapping's `negate_when` lists"
    absent = f"the sign is unknown: {code} is absent"

    def look_up(text: str | None) -> bool:
        answer = answers.get(text or "")
        if answer is None and text:
            raise Flagged(FlagCode.UNKNOWN_CODE, text, unlisted)
        if answer is None:
            raise Flagged(FlagCode.MISSING, text, absent)
        return answer

    return look_up


def unsettled_sign() -> Flagged:
    hint = "the file does not settle whether this is a charge or a credit; ask the carrier"
    return Flagged(FlagCode.AMBIGUOUS, None, hint)


def namespace_check(language: Language, tree: Expression) -> Callable[[Node], None]:
    compiler, loose = language.compiler, without_prefixes(tree)
    strictly, anywhere = compiler.compile(tree, BOOLEAN), compiler.compile(loose, BOOLEAN)
    text = compiler.compile(loose, TEXT)

    def check(node: Node) -> None:
        if anywhere(node) and not strictly(node):
            hint = "found only in a namespace other than the one under `namespaces`"
            raise Flagged(FlagCode.NAMESPACE_MISS, " ".join(text(node).split()) or None, hint)

    return check


def key_reader(language: Language, path: str) -> Callable[[Node], str | None]:
    """Reads a row's value for `group_by`. It gives None if the row has none, or several."""
    tree = language.parse(path)
    if type_of(tree) != NODES:
        text = language.compiler.compile(tree, TEXT)
        return lambda row: tidied(text(row)) or None
    select = language.compiler.compile(tree, NODES)

    def key(row: Node) -> str | None:
        texts = {tidied(node.text()) for node in select(row)} - {""}
        return texts.pop() if len(texts) == 1 else None

    return key
