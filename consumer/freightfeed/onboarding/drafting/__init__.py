"""Drafting a mapping from samples that are in no built-in format.

1. `record_element` picks the element that holds one invoice, from the samples' paths.
2. `excerpt` keeps a bounded number of those records, as small trees.
3. `columns` turns the trees into a table: a column for each path, and a row for each record.
4. `field_choice` picks a column for each field, by the path's name (`vocabulary` and
   `field_patterns`) and by its values (`value_types`). `groups` does so for charges and shipments.
5. `conventions` and `credit_notes` work out date formats, decimal marks, units and signs.
6. `draft` writes the YAML.

A draft never guesses. Where the samples leave a choice open, it asks in a `# TODO` comment and
writes a mapping that flags the value until a person has answered.
"""
