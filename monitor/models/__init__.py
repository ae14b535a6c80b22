"""Chat and vision models behind one narrow Protocol, and the wrappers that make calls dependable."""
