"""The mapping language: its models, its XPath dialect and the registry that holds mappings."""
