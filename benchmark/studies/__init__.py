"""Studies: grids of policies, and the threshold that meets a false-alarm rate."""
