import pytest

from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import Registry, load_mapping
from tests.harness.extraction import read

START = "record: I\nrequired: []\nfields:\n  invoice_id: N\n"


@pytest.fixture
def load(tmp_path):
    def load(text, **neighbours):
        (tmp_path / "carriers").mkdir(exist_ok=True)
        for name, content in {"ACME": text, **neighbours}.items():
            (tmp_path / "carriers" / f"{name}.yaml").write_text(content)
        return load_mapping(tmp_path / "carriers" / "ACME.yaml")

    return load


@pytest.mark.parametrize(
    ("fifth_line", "key", "problem"),
    [
        ("  total: T", "fields.total", "did you mean total_amount?"),
        ("  zip: Z", "fields.zip", "did you mean origin_zip or dest_zip?"),
        ("  currency: {const: USD}", "fields.currency.const", "path, value"),
        ("  line_items: {each: L}", "fields.line_items", "belongs at the top level"),
        ("currency: C", "currency", "belongs under `fields`"),
        ("implied_decimals: 2", "implied_decimals", "belongs on a source"),
        ("negate_when: {path: S, is: a, else: b}", "negate_when.else", "is, otherwise"),
        ("shipments: {each: S, pro: P}", "shipments.pro", "did you mean pro_number?"),
        ("shape: {changes: {added: {acton: hold}}}", "shape.changes.added.acton", "action?"),
        ("line_items: L", "line_items", "must be a set of `key: value`"),
        ("date_formats: '%m/%d/%Y'", "date_formats", "must be a list"),
        ("negate_when: true", "negate_when", "write true()"),
        ("  tax_amount: {path: T, negate_when: yes}", "fields.tax_amount.negate_when", "true()"),
        ("  weight_lbs: {path: W, unit: kg}", "fields.weight_lbs.unit", "{value: kg}"),
        ("  weight_lbs: {path: W, unit: [U, LB]}", "fields.weight_lbs.unit.1", "{value: LB}"),
        ("  weight_lbs: {path: W, unit: {value: t}}", "fields.weight_lbs.unit.value", "a unit"),
        ("scac:", "scac", "such as ABFS"),
        ("scac: Header/SCAC", "scac", "a path goes under `fields`"),
        ("recrod: X", "recrod", "did you mean record?"),
        ("questions: {q: {ask: x, affects: [amounts], wen: A}}", "questions.q.wen", "mean when?"),
        ("  total_amout: T", "fields.total_amout", "did you mean total_amount?"),
        ("  total_amount: {path: T, optinal: true}", "fields.total_amount.optinal", "optional?"),
        ("  total_amount: [A, {pth: B}]", "fields.total_amount.1.pth", "unknown key"),
        ("  invoice_id: M", "fields.invoice_id", "given twice"),
        ("  total_amount: T[", "fields.total_amount", "bad XPath"),
        ("  total_amount: [A, 'B/']", "fields.total_amount.1", "bad XPath"),
        ("  total_amount: T[nosuch(.)]", "fields.total_amount", "bad XPath"),
        ("  total_amount: T[contains(.)]", "fields.total_amount", "bad XPath"),
        ("  total_amount: T[count('a')]", "fields.total_amount", "bad XPath"),
        ("  total_amount: $total", "fields.total_amount", "bad XPath"),
        ("  total_amount: T)", "fields.total_amount", "bad XPath"),
        ("  pro_number: namespace::*", "fields.pro_number", "bad XPath"),
        ("  total_amount: x:T", "fields.total_amount", "prefix x"),
        ("  total_amount: sum(T)", "fields.total_amount", "floats"),
        ("  total_amount: A - B", "fields.total_amount", "floats"),
        ("  total_amount:", "fields.total_amount", "is empty"),
        ("  total_amount: []", "fields.total_amount", "empty"),
        ("  total_amount: {path: T, value: 1}", "fields.total_amount", "exactly one"),
        ("  total_amount: {path: T, pick: all}", "fields.total_amount.pick", "'first'"),
        ("  total_amount: {path: T, default: '1,0'}", "fields.total_amount.default", "plain"),
        ("  total_amount: {path: T, unit: U}", "fields.total_amount.unit", "does not apply"),
        ("  total_amount: [{path: T, min: 1}]", "fields.total_amount.0", "on the field"),
        ("  total_amount: {path: T, negate_when: {path: S, is: C}}",
         "fields.total_amount.negate_when.otherwise", "needed"),
        ("  pro_number: {path: P, pick: sum}", "fields.pro_number.pick", "cannot be summed"),
        ("  pro_number: {path: P, lookup: x}", "fields.pro_number.lookup", "no table"),
        ("  pro_number: {value: ''}", "fields.pro_number.value", "blank"),
        ("  currency: {value: dollars}", "fields.currency.value", "three-letter"),
        ("  dest_country: {value: UK}", "fields.dest_country.value", "ISO 3166"),
        ("  document_type: {value: bill}", "fields.document_type.value", "one of"),
        ("  bill_date: {value: today}", "fields.bill_date.value", "date"),
        ("date_formats: ['%m/%Y']", "date_formats.0", "a year, a month and a day"),
        ("decimal_separator: ';'", "decimal_separator", "','"),
        ("default_unit: ton", "default_unit", "unit of weight"),
        ("encoding: klingon", "encoding", "unknown encoding"),
        ("encoding: rot13", "encoding", "unknown encoding"),
        ("skip_when: A =", "skip_when", "bad XPath"),
        ("negate_when: {path: S, lookup: x, is: a, otherwise: b}", "negate_when.lookup", "table"),
        ("line_items: {each: L}", "line_items.amount", "needed"),
        ("line_items: {each: L/@a, amount: A}", "line_items.each", "elements"),
        ("line_items: [{each: L, amount: A, cod: C}]", "line_items.0.cod", "code?"),
        ("shipments: {each: S, starts_at: S}", "shipments", "exactly one"),
        ("lookups: {t: {a: x, A: y}}", "lookups.t", "letter case"),
        ("lookups: {t: {a: x}}", "lookups.t", "nothing uses it"),
        ("lookups: {t: {x: [a], y: [a]}}", "lookups.t.a", "given twice"),
        ("skip_when: lookup('t', A)", "skip_when", "no table t"),
        ("skip_when: words(T, A)", "skip_when", "a table's name in quotes"),
        ("skip_when: contains(A, ('a', 'b'))", "skip_when", "belongs after ="),
        ("define: {a: $b, b: $a/C}", "define.a", "defined by itself"),
        ("define: {a: [A, count(B)]}", "define.a", "needs a path"),
        ("define: {a: {starts_at: A, by: B}}", "define.a", "needs starts_at"),
        ("define: {a: {start_at: A}}", "define.a.start_at", "starts_at?"),
        ("named_by: {segment: Id}", "named_by.segment", "an attribute"),
        ("balance: {may_include: [A, B, C, D, E, F, G]}", "balance.may_include", "at most 6"),
        ("balance: {inclues: [A]}", "balance.inclues", "includes?"),
        ("balance: {includes: ['A[']}", "balance.includes.0", "bad XPath"),
        ("  unexplained_amount: A", "fields.unexplained_amount", "unknown key"),
        ("  pieces: {value: 1.5}", "fields.pieces.value", "whole number"),
        ("  tax_included: {value: maybe}", "fields.tax_included.value", "true or false"),
        ("  distance_miles: {path: D, default_unit: kg}",
         "fields.distance_miles.default_unit", "unit of distance"),
        ("  pieces: {path: P, pick: join}", "fields.pieces.pick", "cannot be joined"),
        ("references: {type: {value: bol}, number: B}", "references.type.value", "one of"),
        ("references: {each: R}", "references.number", "needed"),
        ("parties: [{nam: N}]", "parties.0.nam", "name?"),
        ("line_items: {amount: A, parts: {amount: A, rate: R}}",
         "line_items.parts.rate", "unknown key"),
        ("extra: {driver: 'D['}", "extra.driver", "bad XPath"),
        ("unreadable_when: A", "unreadable_when", "what `skip_when` leaves out"),
        ("namespaces: {xml: 'urn:a'}", "namespaces.xml", "needs a prefix"),
        ("wait_for: a:B", "wait_for", "without prefixes"),
        ("shape: {qualifiers: {A: B/C}}", "shape.qualifiers.A", "@attribute or a child"),
        ("line_items: {each: L, ends_before: E, amount: A}", "line_items", "goes with starts_at"),
        ("  weight_lbs: {value: 1, unit: U}", "fields.weight_lbs.unit", "takes no unit"),
        ("skip_when: A = ('a', B)", "skip_when", "a list holds quoted texts"),
        ("formats: []", "formats", "a list of mappings' names"),
        ("formats: [ubl, ubl]", "formats", "twice"),
        ("formats: [ubl]", "formats", "cannot be combined"),
        ("extends: nobody", "extends", "not in this folder"),
        ("extends: ACME", "extends", "not in this folder"),
    ],
)  # fmt: skip
def test_a_fault_names_the_file_the_line_and_the_key(load, fifth_line, key, problem):
    with pytest.raises(ConfigError) as raised:
        load(START + fifth_line)
    assert str(raised.value).startswith(f"carriers/ACME.yaml:5: {key}: ")
    assert problem in str(raised.value)


def test_a_malformed_group_in_the_base_is_named_when_the_mapping_adds_to_it(load):
    with pytest.raises(ConfigError, match=r"line_items.*must be a set of `key: value`"):
        load("extends: BASE\nline_items: {extra: {a: B}}", BASE=START + "line_items: [Charge]")


@pytest.mark.parametrize("text", ["", "- a", "a: [", "a: @b", "a: &x [*x]", "? [a]\n: b", "\0"])
def test_a_file_that_is_no_mapping_is_named(load, text):
    with pytest.raises(ConfigError, match=r"carriers/ACME\.yaml"):
        load(text)


@pytest.mark.parametrize(
    ("fifth_line", "cause"),
    [
        ("\tscac: S", "not tabs"),
        (" scac: S", "as far as its siblings"),
        ("    scac: S", "check the indentation"),
        ("  scac:S", "a space after the colon"),
        ("  scac: @s", "quote a value"),
        ("---", "one mapping"),
    ],
)
def test_broken_yaml_is_given_its_line_and_its_likely_cause(load, fifth_line, cause):
    with pytest.raises(ConfigError, match=rf"ACME\.yaml:5: not YAML: .*{cause}"):
        load(f"{START}{fifth_line}\n  currency: C\n")


def test_the_advised_spellings_of_a_unit_and_of_a_constant_condition_work(load):
    fields = "  weight_lbs: {path: W, unit: ./kg}\n  tax_amount: {path: W, negate_when: true()}"
    [record] = read("<I><N>1</N><W>2</W><kg>lb</kg></I>", load(START + fields)).records
    assert (record["weight_lbs"], record["tax_amount"]) == (2, -2)


def test_a_required_field_must_be_mapped(load):
    with pytest.raises(ConfigError, match="bill_date is required but not mapped"):
        load("record: I\nfields: {invoice_id: N}")


def test_a_record_is_a_name_and_no_xpath(load):
    with pytest.raises(ConfigError, match="record: must be element names"):
        load(START.replace("record: I", "record: I[1]"))


def test_a_format_cannot_have_formats(load):
    with pytest.raises(ConfigError, match="BOTH has `formats` itself"):
        load("formats: [BOTH]", BOTH="formats: [ubl, x12]")


def test_two_files_for_one_carrier_are_refused(load, tmp_path):
    load(START)
    (tmp_path / "carriers" / "ACME.yml").write_text(START)
    with pytest.raises(ConfigError, match="two mappings named ACME"):
        load(START)


def test_a_registry_without_mappings_is_a_mistake(tmp_path):
    with pytest.raises(ConfigError, match="no mappings in"):
        Registry(tmp_path).each_carrier()


@pytest.mark.parametrize("levels", [50, 1000])
def test_yaml_that_is_nested_too_deeply_says_so(load, levels):
    with pytest.raises(ConfigError, match=r"ACME\.yaml.*nested more than 40 levels"):
        load(f"{START}  scac: {'[' * levels}S{']' * levels}")


def test_words_are_looked_for_only_at_the_start_of_a_long_text(load):
    mapping = load(START + "  service: words('t', D)\nlookups: {t: {fuel: found}}")
    texts = (f"<I><D>{'and ' * count}fuel</D></I>" for count in (100, 200))
    assert read(f"<B>{''.join(texts)}</B>", mapping).column("service") == ["found", None]


def test_a_fault_in_a_base_names_the_base(load):
    with pytest.raises(ConfigError, match=r"BASE\.yaml:5: fields\.scac: bad XPath"):
        load("extends: BASE", BASE=START + "  scac: '['")


def test_a_cycle_of_bases_is_refused(load):
    with pytest.raises(ConfigError, match=r"C\.yaml:1: extends: this is circular, since ACME"):
        load("extends: B", B="extends: C", C="extends: ACME")


def test_a_mapping_adds_to_replaces_and_removes_its_bases_keys(load):
    base = """  pro_number: {path: P, lookup: t}
  account_number: {path: A, default: none}
  origin_zip: Z
line_items: {each: L, code: C, amount: A}
lookups: {t: {a: one, b: two}}
skip_when: N
"""
    own = """extends: BASE
skip_when: null
fields: {account_number: {path: B}, origin_zip: null, dest_zip: Z}
line_items: {code: null}
lookups: {t: {b: second}}
"""
    mapping = load(own, BASE=START + base)
    invoice = "<I><N>1</N><P>{}</P><A>x</A><Z>9</Z><L><C>c</C><A>1</A></L></I>"
    first, second = read(f"<B>{invoice.format('a')}{invoice.format('b')}</B>", mapping).records
    assert (first["pro_number"], second["pro_number"]) == ("one", "second")
    assert (first["account_number"], first["origin_zip"], first["dest_zip"]) == (None, None, "9")
    assert (first["line_items"][0]["code"], first["line_items"][0]["amount"]) == (None, 1)


def test_a_list_of_sources_replaces_the_bases_unless_it_names_them_as_inherited(load):
    base = START + "references: [{number: A}, {number: B}]"
    for sources, numbers in ("[{number: C}]", "c"), ("[{number: C}, inherited]", "cab"):
        mapping = load(f"extends: BASE\nreferences: {sources}", BASE=base)
        record = read("<I><N>1</N><A>a</A><B>b</B><C>c</C></I>", mapping).only
        assert [reference["number"] for reference in record["references"]] == list(numbers)
    places = [(path.key, path.file, path.line) for path in mapping.paths if path.xpath in "AC"]
    assert places == [
        ("references.0.number", "carriers/ACME.yaml", 2),
        ("references.1.number", "carriers/BASE.yaml", 5),
    ]


def test_keys_without_each_change_the_first_source_of_a_bases_charges(load):
    base = START + "line_items: [{each: L, amount: .}, {each: M, amount: .}]"
    mapping = load("extends: BASE\nline_items: {code: '@c'}", BASE=base)
    lines = read("<I><N>1</N><L c='a'>1</L><M c='b'>2</M></I>", mapping).only["line_items"]
    assert [(line["code"], line["amount"]) for line in lines] == [("a", 1), (None, 2)]


def test_a_table_that_only_the_base_used_is_no_fault(load):
    base = START + "  scac: {path: S, lookup: t}\nlookups: {t: {a: b}}"
    assert load("extends: BASE\nfields: {scac: null}", BASE=base).definition.lookups


def test_a_wrong_category_in_a_carriers_table_is_named(load):
    with pytest.raises(ConfigError, match=r"ACME.yaml:2: lookups.category.X: must be one of"):
        load("extends: ubl\nlookups: {category: {X: diesel}}")


def test_codes_stay_text(load):
    lookups = load(
        START + "  scac: {path: S, lookup: t}\nlookups: {t: {NO: 010, 1.50: true}}"
    ).definition.lookups
    assert lookups == {"t": {"NO": "010", "1.50": "true"}}


def test_the_version_follows_the_resolved_meaning_and_not_the_layout(load):
    version = load(START).version
    assert load("# A remark.\nextends: BASE", BASE=START).version == version
    assert load(START.replace(": N", ": {path: N}")).version == version
    assert load("extends: BASE", BASE=START + "  scac: S").version != version


def test_a_carrier_may_share_its_formats_name(tmp_path, load):
    load(START, ubl="extends: ubl\nscac: ABCD")
    assert Registry(tmp_path).find("ubl").definition.scac == "ABCD"


def test_a_named_file_may_have_its_suffix_in_capitals(tmp_path):
    (tmp_path / "ACME.YAML").write_text(START)
    assert Registry(tmp_path).find(str(tmp_path / "ACME.YAML")).name == "ACME"
