"""Cheap measures of a frame, which let a policy decide whether a model is worth asking."""
