"""The writer of generated functions, and the cache of texts that they use."""

from freightfeed.codegen import Code
from freightfeed.text_cache import TextCache
from tests.harness.extraction import read


def recorded(calls, function):
    return lambda *arguments: calls.append(arguments) or function(*arguments)


def test_a_value_that_two_branches_want_is_computed_once_for_either():
    code, calls = Code("x", "first"), []

    def doubled():
        return code.once("doubled", lambda: code.call(recorded(calls, lambda x: 2 * x), "x"))

    code.add("found = []")
    with code.block("if first:"):
        code.add(f"found.append({doubled()})")
    code.add(f"return [*found, {doubled()}]")
    assert (code.build()(1, True), code.build()(2, False)) == ([2, 2], [4])
    assert calls == [(1,), (2,)]


def test_a_value_that_one_branch_wants_is_computed_only_there():
    code, calls = Code("x"), []
    with code.block("if x:"):
        code.add(f"return {code.once('text', lambda: code.call(recorded(calls, str), 'x'))}")
    assert (code.build()(0), code.build()(1), calls) == (None, "1", [(1,)])


def test_a_shared_value_is_computed_after_those_that_it_is_made_of():
    code = Code("x")

    def inner():
        return code.once("inner", lambda: "x + 1")

    def outer():
        return code.once("outer", lambda: f"{inner()} * 10")

    with code.block("if x < 0:"):
        code.add(f"return {outer()}")
    code.add(f"return {outer()}, {inner()}")
    assert code.build()(1) == (20, 2)


def test_a_lazy_function_is_made_at_its_first_call_and_only_then():
    code, made = Code("x"), []
    code.add(f"return x and {code.lazy(recorded(made, lambda: abs))}(x)")
    function = code.build()
    assert (function(0), len(made)) == (0, 0)
    assert (function(-1), function(-2), len(made)) == (1, 2, 1)


def test_a_text_is_worked_out_once_unless_it_is_long():
    calls, long = [], "x" * 10_000
    cache = TextCache(recorded(calls, len))
    assert [cache[text] for text in ("", "", long, long)] == [0, 0, 10_000, 10_000]
    assert calls == [("",), (long,), (long,)]


def test_the_cache_does_not_grow_with_the_texts():
    cache = TextCache(int)
    assert [cache[str(number)] for number in range(10_000)] == list(range(10_000))
    assert len(cache) < 5000


MARKED = r"""
record: Zq
required: []
namespaces: {zq: "urn:zq"}
named_by: {ZqSegment: "@zq"}
see_through: ZqLoop
define:
  zqFirst: [ZqNone, ZqNumber]
  zqRun: {starts_at: ZqNumber, ends_before: ZqCharge}
  zqAlike: {each: ZqCharge, by: "@zq"}
lookups: {"zq\"": {"zq{0}": "zq\\n", zqcode: zqno}}
null_values: zqnull
skip_when: ZqNumber = ('zq"', "zq'", 'zq\')
negate_when: {path: ZqCode, lookup: "zq\"", is: zqyes, otherwise: zqno, unless: ZqTotal < 987654}
fields:
  invoice_id: {join: [$zqFirst, {value: "zq'''\nzq"}], separator: "zq{}"}
  pro_number: {path: "zq:ZqNone", default: 'zq\'}
  service: "concat(lookup('zq\"', $zqRun/ZqText), 'zq\n', count($zqAlike[987654]))"
  account_number: {path: "../ZqHeader[@zq = 'zq#']", when: "not(ZQALIAS/ZqNone)"}
  total_amount: {add: [ZqTotal, {value: "987654"}], currency_at: "@zq", max: 987654}
  weight_lbs: {path: ZqTotal, unit: [ZqTotal/@zqUnit, {value: lb}]}
line_items:
  - {each: "ZqCharge[@zq != 'zq%s']", amount: ., extra: {"zq]": "@zq"}}
extra: {"zq\n": ZqNumber | ZqNone}
"""


def test_no_text_of_a_mapping_or_a_file_is_in_the_generated_source(monkeypatch):
    sources, text = [], Code.text
    monkeypatch.setattr(Code, "text", lambda code: sources.append(text(code)) or sources[-1])
    body = "<ZqNumber>zq1</ZqNumber>" * 2 + "<ZqText>zq{0}</ZqText><ZqCode>zqcode</ZqCode>"
    body += "<ZqTotal>1</ZqTotal>" * 2 + "<ZqCharge zq='zq2'>2</ZqCharge>"
    record = read(f"<B><ZqHeader zq='zq#'>zq3</ZqHeader><Zq>{body}</Zq></B>", MARKED).only
    assert record["invoice_id"] == "zq1zq{}zq'''\nzq"
    assert (record["pro_number"], record["service"]) == ("zq\\", "zq\\nzq\n0")
    assert (record["account_number"], record["extra"]) == ("zq3", {"zq\n": "zq1"})
    assert (record["total_amount"], record["weight_lbs"]) == (987655, 1)
    assert record["line_items"][0]["extra"] == {"zq]": "zq2"}
    assert len(sources) > 5
    assert [source for source in sources if "zq" in source.lower() or "987654" in source] == []
