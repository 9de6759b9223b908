"""The one leakage engine, for labs and audits. See `engine`, and docs/leakage.md."""
