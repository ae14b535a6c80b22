"""monitor rules"""

import argparse
from collections import Counter

from monitor.cli import options
from monitor.cli.lines import print_json
from monitor.core.errors import InputError
from monitor.core.text import plain
from monitor.rules import RuleIndex, load_rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="what to look for; none lists the topics")
    parser.add_argument("--topic", help="only the rules of this topic")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="the most that a search shows")
    parser.add_argument("--json", action="store_true", help="print one rule a line; with no words, all")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.limit < 1:
        raise InputError("--limit takes a number from 1 up")
    rules = list(load_rules(options.config_from(args).assessor.rules_file))
    topics = Counter(rule.topic for rule in rules)
    if args.topic is not None:
        if args.topic not in topics:
            raise InputError(f"the topics are {', '.join(sorted(topics))}")
        rules = [rule for rule in rules if rule.topic == args.topic]
    if args.words:
        rules = RuleIndex(rules).look_up(" ".join(args.words), args.limit)
    if args.json:
        for rule in rules:
            print_json(rule.model_dump(exclude_none=True))
    elif args.words or args.topic:
        for rule in rules:
            lines = (f"{rule.hazard} ({rule.severity})", f"  Why: {rule.reason}", f"  Do:  {rule.advice}")
            print(*map(plain, (*lines, f"  Id:  {rule.id}")), sep="\n", end="\n\n")
        if not rules:
            print("No rule matches.")
    else:
        for topic, count in sorted(topics.items()):
            print(f"{count:5}  {plain(topic)}")
        print(f"{len(rules):5}  rules in all. Those that ship are model-written.")
    return 0
