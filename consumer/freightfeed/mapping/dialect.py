"""The mappings' dialect of XPath 1.0, translated to plain XPath.

An unprefixed name matches in any namespace, and comparing nodes with a text or with another
node ignores padding and letter case, so that `e` cannot make an invoice of a credit note, `E`.
"""

from string import ascii_lowercase, ascii_uppercase

from freightfeed.mapping.syntax import Token, closing, is_path, split, tokens, written

UNDECLARED = "urn:freightfeed:undeclared:"
"""With a prefix appended, the namespace of elements whose file did not declare that prefix."""
_FOLDED = f"normalize-space(translate({{}}, '{ascii_lowercase}\u00a0', '{ascii_uppercase} '))"


def translate(xpath: str, *, any_namespace: bool = False) -> str:
    """Plain XPath 1.0, to be compiled with `prefixes`."""
    return _expression(tokens(xpath), any_namespace)


def prefixes(namespaces: dict[str, str]) -> dict[str, str]:
    """The prefixes that translated expressions use."""
    return namespaces | {f"_undeclared_{prefix}": UNDECLARED + prefix for prefix in namespaces}


def _expression(run: list[Token], any_namespace: bool) -> str:
    return "".join(_comparison(part, any_namespace) for part in split(run, ",", "or", "and"))


def _comparison(run: list[Token], any_namespace: bool) -> str:
    sides = list(split(run, "=", "!="))
    if len(sides) == 3:
        for path, other in ((sides[0], sides[2]), (sides[2], sides[0])):
            if is_path(path) and [token.kind for token in other] == ["literal"]:
                quote, text = other[0].text[0], " ".join(other[0].text[1:-1].split())
                small = "".join(sorted({c for c in text.lower() if len(c.upper()) == 1} - {" "}))
                small = "".join(c for c in small if c != c.upper())
                wanted = text.translate(str.maketrans(small, small.upper()))
                folded = f"normalize-space(translate(., '{small}\u00a0', '{small.upper()} '))"
                test = f"{folded} {sides[1][0].text} {quote}{wanted}{quote}"
                return f"boolean(({_steps(path, any_namespace)})[{test}])"
        if is_path(sides[0]) and is_path(sides[2]):
            left, right = _steps(sides[0], any_namespace), _steps(sides[2], any_namespace)
            alike = f"count({left}) = 1 and count({right}) = 1"
            alike += f" and {_FOLDED.format(left)} = {_FOLDED.format(right)}"
            if sides[1][0].text == "=":
                return f"({left} = {right} or {alike})"
            return f"({left} != {right} and not({alike}))"
    return _steps(run, any_namespace)


def _steps(run: list[Token], any_namespace: bool) -> str:
    parts = []
    index = 0
    while index < len(run):
        token = run[index]
        if token.text in ("(", "["):
            close = closing(run, index)
            parts += [token.text, _expression(run[index + 1 : close], any_namespace)]
            parts.append(run[close].text)
            index = close
        elif token.kind == "name":
            on_attribute = index > 0 and run[index - 1].text in ("@", "attribute")
            parts.append(_name_test(token.text, any_namespace, on_attribute))
        else:
            parts.append(written([token]))
        index += 1
    return "".join(parts)


def _name_test(name: str, any_namespace: bool, on_attribute: bool) -> str:
    prefix, _, local = name.rpartition(":")
    if not prefix or any_namespace:
        return "*" if local == "*" else f"*[local-name()='{local}']"
    if on_attribute:
        return name
    return f"*[self::{name} or self::_undeclared_{name}]"
