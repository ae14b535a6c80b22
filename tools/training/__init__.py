"""The recipes and examples behind the embedded default."""
