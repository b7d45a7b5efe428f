import pytest

from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import load_mapping
from tests.harness.extraction import read, refusal

SCHEMA = '<schema xmlns="http://www.w3.org/2001/XMLSchema">{}</schema>'
PART = """<element name="B"><complexType><sequence>
  <element name="I" maxOccurs="unbounded"><complexType><sequence>
    <element name="N" type="integer"/></sequence><attribute name="on" type="date"/>
  </complexType></element></sequence></complexType></element>"""
VALID = "<I><N>1</N></I>"


@pytest.fixture
def load(tmp_path):
    def load(location="my part.xsd", part=PART, xsd="../xsd/main.xsd"):
        registry = tmp_path / "my registry"
        for folder in ("carriers", "xsd"):
            (registry / folder).mkdir(parents=True, exist_ok=True)
        include = f'<include schemaLocation="{location.replace(" ", "%20")}"/>'
        (registry / "xsd" / "main.xsd").write_text(SCHEMA.format(include))
        for path in (registry / "xsd" / "my part.xsd", tmp_path / "outside.xsd"):
            path.write_text(SCHEMA.format(part))
        if not (link := registry / "xsd" / "link.xsd").exists():
            link.symlink_to(tmp_path / "outside.xsd")
        mapping = registry / "carriers" / "ACME.yaml"
        mapping.write_text(f"xsd: {xsd}\nrecord: I\nrequired: []\nfields: {{invoice_id: N}}")
        return load_mapping(mapping)

    return load


def test_a_valid_file_is_read(load):
    assert len(read(f"<B>{VALID * 10000}</B>", load()).records) == 10000


@pytest.mark.parametrize(
    ("last", "named"),
    [("<I><N>SECRET</N></I>", "N"), ("<I on='SECRET'><N>1</N></I>", "I/@on"), ("<I/>", "I")],
)
def test_a_late_fault_refuses_the_file_and_names_only_its_element(load, last, named):
    refused = refusal(f"<B>{VALID * 10000}{last}</B>", load())
    assert refused.reason == "schema_invalid"
    assert refused.detail.startswith(f"{named} breaks")
    assert "SECRET" not in refused.detail


def test_a_cut_file_is_truncated_rather_than_invalid(load):
    assert refusal(f"<B>{VALID}<I>", load()).reason == "truncated"


@pytest.mark.parametrize("location", ["../../outside.xsd", "link.xsd", "absent.xsd", "x://y/z.xsd"])
def test_an_include_comes_only_from_the_registry(load, location):
    with pytest.raises(ConfigError, match=r"ACME\.yaml:1: xsd: .*not a file inside the registry"):
        load(location)


def test_the_schema_itself_comes_only_from_the_registry(load):
    with pytest.raises(ConfigError, match="not a file inside the registry"):
        load(xsd="../../outside.xsd")


def test_an_invalid_schema_is_an_error_at_load(load):
    with pytest.raises(ConfigError, match="not a valid XSD"):
        load(part="<element/>")


def test_an_included_file_is_part_of_the_mappings_version(load):
    assert load().version != load(part=PART.replace("integer", "string")).version


def test_an_entity_in_an_included_file_comes_only_from_the_registry(load, tmp_path):
    load()
    doctype = '<!DOCTYPE schema [<!ENTITY text SYSTEM "../../outside.xsd">]>'
    note = "<annotation><documentation>&text;</documentation></annotation>"
    (tmp_path / "my registry/xsd/noted.xsd").write_text(doctype + SCHEMA.format(note + PART))
    with pytest.raises(ConfigError, match="not a file inside the registry"):
        load("noted.xsd")
