"""The leakage engine's half in the worker: it numbers rows, and notes what code does with them."""
