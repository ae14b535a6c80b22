"""Speed benchmarks and training recipes. They run from a checkout, and are not in the wheel."""
