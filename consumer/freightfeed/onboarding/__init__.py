"""Adding a carrier to a registry, and testing the registry's mappings.

`registry init` starts at `new_carrier`, with sample files. `format_detection` tells whether they
are in a built-in format; if not, `drafting` writes a first mapping, with a `# TODO` for each open
question (`yaml_text`). The samples become `fixtures`, each with a file of its expected records.

`registry check` starts at `check`. It reads every fixture again, lists the `differences` from the
expected records, and notes the mapping's paths that no fixture exercises (`coverage`).
`editor_schema` is the JSON Schema that `registry schema` prints.
"""
