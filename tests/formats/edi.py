"""X12 segments, in the XML that EDIReader writes."""


def segments(text):
    """`B3**123` is a segment, and `[N1` and `]` open and close a loop."""
    return "\n".join(map(_segment, text.split()))


def _segment(text):
    if text == "]":
        return "</loop>"
    name, *values = text.removeprefix("[").split("*")
    elements = "".join(
        f'<element Id="{name}{place:02}">{value}</element>'
        for place, value in enumerate(values, 1)
        if value
    )
    loop = f'<loop Id="{name}">' if text.startswith("[") else ""
    return f'{loop}<segment Id="{name}">{elements}</segment>'


def interchange(*transactions):
    """Each transaction is its type and its segments."""
    body = "".join(
        f'<transaction DocType="{kind}">\n{segments(text)}\n</transaction>\n'
        for kind, text in transactions
    )
    return f"<ediroot><interchange><group>\n{body}</group></interchange></ediroot>\n"
