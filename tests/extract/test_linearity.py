"""Work grows with an invoice's parts, however a mapping reaches up from one of them.

Calls are counted, since they do not depend on the machine as time does.
"""

import cProfile

import pytest

from benchmarks import workloads
from tests.formats.edi import interchange
from tests.harness.containers import raw_edifact, raw_x12
from tests.harness.extraction import read


def growth(make, mapping):
    """How many times more calls three times the parts take."""

    def calls(parts):
        profile = cProfile.Profile()
        assert profile.runcall(read, make(parts), mapping).records
        return sum(function.callcount for function in profile.getstats())

    calls(450)  # The first reading compiles the mapping, and fills the caches.
    return calls(450) / calls(150)


@pytest.mark.parametrize("name", workloads.REACHING_UP)
def test_a_built_in_format_is_linear(name):
    make = workloads.REACHING_UP[name]
    assert growth(lambda parts: make(parts).files[0], make(1).mapping) < 3.2


@pytest.mark.parametrize(
    "loop",
    [
        "LX*{n} N9*CN*{n} N1*CN*x N4***1 L0*1***9*G L1*1***100",
        "LX*{n} L5*{n}*x L0*{n}***9*G L1*1***1",
    ],
    ids=["shipments", "lading lines"],
)
def test_x12_is_linear(loop):
    def make(parts):
        loops = " ".join(loop.format(n=n) for n in range(parts))
        return interchange(("210", f"B3**9**PP*L*260304*300****ABCD {loops}"))

    assert growth(make, "x12") < 3.2


@pytest.mark.parametrize(
    ("kind", "part", "end"),
    [
        ("INVOIC", "LIN+{n} MOA+66:1:EUR RFF+CN:{n} NAD+CN+{n} ALC+C MOA+8:1", "UNS+S MOA+77:1"),
        ("INVOIC", "RFF+ON:{n} DTM+171:20260301 NAD+SE+{n} FII+RB+1 ALC+A MOA+8:1", "UNS+S"),
        ("IFTFCC", "TCC+1 RFF+BM:{n} MOA+23:1 LOC+11+A LOC+12+B", "NAD+CA+1"),
        ("IFTFCC", "CNI++{n} LOC+11+A GID+1+1 MEA+WT++KGM:1 EQD+CN+{n}+42G1", "GID+1"),
        ("810", "IT1**1*EA*1 REF*CN*{n} N1*ST*x SAC*C*H850***1 TXI*ST*1", "TDS*1"),
    ],
)
def test_edifact_and_the_810_are_linear(kind, part, end):
    def make(parts):
        segments = [*" ".join(part.format(n=n) for n in range(parts)).split(), *end.split()]
        if kind == "810":
            return raw_x12(["BIG*20260301*1", *segments], kind=kind)
        return raw_edifact(["BGM+380+1", "CUX+2:EUR", *segments], kind=kind)

    assert growth(make, "x12" if kind == "810" else "edifact") < 3.2


def invoice(parts):
    lines = "".join(f"<H>{n}</H><L u='kg'><A>{n}</A></L>" for n in range(parts))
    return f"<B><Head><U>kg</U></Head><I><Note>n</Note>{lines}</I></B>"


def charges(keys, each="L"):
    return f"record: I\nrequired: []\nfields: {{}}\nline_items: {{each: {each}, {keys}}}"


@pytest.mark.parametrize(
    "condition",
    [
        *("sum(../L/A) > A", "count(../L[A > 1]) > 1", "A = ../H", "A != ../H", "A < ../H"),
        *("../L[last()]/A = A", "../H = 'x'", "../H != ('1', '2')", "A/../../H = 1"),
        *("ancestor::I/L/A = 'x'", "ancestor::*/H = 'x'", "/B/I/H = 'x'", "//A = 'x'"),
        *("record()/L/A = 'x'", "(../H | ../L/A) = 'x'", "(Absent | ../H)[last()] = 1"),
        *("(A | ../H) = 'x'", "(A | ../H)[1] = 1", "count(A | ../H) = 1", "contains(.., 'x')"),
        *("count(preceding-sibling::L) > 1", "preceding-sibling::H[1] = A", "preceding::H[1] = A"),
        *("following-sibling::L[A = 'x']", "A = preceding-sibling::L/A", "following::H = 'x'"),
        *("sum(following-sibling::L/A) > 1", "A > preceding-sibling::H", "preceding::*[1] = A"),
        "../L[A = preceding-sibling::H[1]]",
    ],
)
def test_a_condition_that_reaches_up_is_linear(condition):
    assert growth(invoice, charges(f'amount: {{path: A, negate_when: "{condition}"}}')) < 3.2


@pytest.mark.parametrize(
    "keys",
    [
        "amount: {path: ../L/A, pick: sum}",
        "amount: ../H",
        "amount: {path: preceding-sibling::H, pick: last}",
        "amount: {path: preceding-sibling::H, pick: sum}",
        "amount: following-sibling::H",
        "amount: A, description: ..",
        "amount: A, code: {path: ../H, pick: first}",
    ],
)
def test_a_value_that_reaches_up_is_linear(keys):
    assert growth(invoice, charges(keys)) < 3.2


def test_runs_and_their_measures_are_linear():
    weight = "{path: ../L/A, unit: [../L/@u, ../../Head/U], pick: sum}"
    mapping = charges("amount: A") + f"\nshipments: {{starts_at: H, weight_lbs: {weight}}}"
    assert growth(invoice, mapping) < 3.2


def test_charges_that_are_their_own_amounts_are_linear_beside_a_second_currency():
    def make(parts):
        return "<I><Currency>USD</Currency>" + "<L currency='EUR'>1</L><L>1</L>" * parts + "</I>"

    assert growth(make, charges("amount: .").replace("{}", "{currency: Currency}")) < 3.2
