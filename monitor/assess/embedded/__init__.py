"""The embedded default: small open models that check what is seen against the rule base."""

from monitor.assess.embedded.assessor import EmbeddedAssessor

__all__ = ["EmbeddedAssessor"]
