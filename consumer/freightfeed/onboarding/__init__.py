"""Adding a carrier to a registry, and testing the registry's mappings.

`registry init` starts in `new_carrier`. `format_detection` tells whether the sample files are in a
built-in format. If they are not, `drafting` writes a first mapping, using `yaml_text`. The samples
become `fixtures`, each with a file of the records that are expected from it.

`registry check` starts in `check`. It reads every fixture again, and lists the `differences` from
the expected records. `editor_schema` builds the JSON Schema that `registry schema` prints.
"""
