"""Adding a carrier: drafting its mapping, and testing it against fixtures."""
