"""The rule base: the shipped rules, the user's changes to them, and a search over both."""

from monitor.rules.index import RuleIndex
from monitor.rules.load import load_rules
from monitor.rules.rule import Rule

__all__ = ["Rule", "RuleIndex", "load_rules"]
