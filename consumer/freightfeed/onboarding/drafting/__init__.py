"""Drafting a mapping from samples that are in no built-in format.

1. `record_element` picks the element that holds one invoice, from the samples' paths.
2. `excerpt` keeps a limited number of those elements, as small trees. If an invoice number repeats
   among them, each element is only a row, and `row_excerpt` keeps all the rows of some invoices.
3. `columns` turns the trees into a table, with a column for each path.
4. `sums` finds the charges and the total by arithmetic. `groups` and `invoice_parts` use that to
   divide the columns between the invoice, its charges and its shipments.
5. `field_choice` picks a column for each other field, by its name (`vocabulary` and
   `field_patterns`) and its values. `conventions` works out date formats, decimal marks and units.
6. `markers` finds what may mark a credit note, a cancellation or a copy, and `document_kinds`
   proposes what each marker means.
7. `draft` writes the YAML.

A draft never guesses. If a value could be read, but perhaps wrongly, an entry under `questions`
makes it null until a person answers. A value that cannot be read at all is flagged anyway, so it
only gets a `# TODO` comment.
"""
