"""The kinds of evidence, one module a kind. `kinds.py` holds their interface."""
