"""Makes new samples from rules with a chat model. See docs/generating.md."""
