"""What can be told of a frame with no chat model: its measures, its flaws, its tracks and its zones."""
