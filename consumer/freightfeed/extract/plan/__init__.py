"""A mapping, compiled to Python functions that read one record element as an invoice.

`sources` generates the code that reads one value, and `groups` the code for a *member* of a group,
such as a charge or a party. `invoice` runs that code, assigns members to their `shipments`, and
works out the signs, the currencies and the balance.
"""
