"""Hides the library of this name, which jsonschema would spend two seconds on importing."""

raise ImportError("The tests do without it.")
