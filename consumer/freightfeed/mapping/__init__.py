"""From a carrier's YAML file to a checked `Mapping`, which `extract` reads files with.

1. `registry` finds the file and its bases, `document` parses each with its line numbers, and
   `inheritance` merges them.
2. `loader` validates the result against the Pydantic models in `model`, `sources` and
   `shape_rules`. `validation_errors` rewords Pydantic's errors for someone who writes YAML.
3. `language` parses the XPaths. `checks` and `source_checks` test what the models cannot, such as
   that a prefix is declared or that a constant fits its field. `xsd` loads the schema, if any.
4. `loader` hashes the result into a version, and returns the `Mapping` of `resolved`.

Every mistake is a ConfigError that names the file, the line and the key.
"""
