"""monitor-bench generate"""

import argparse
import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchmark.batch import batch_round, stop_if_waiting
from benchmark.cli import options
from benchmark.datasets import scenarios
from benchmark.datasets.files import parse_json, read_text
from benchmark.generate.giveaways import giveaways
from benchmark.generate.making import Made, Maker
from benchmark.generate.painters import build_painter, painter_settings
from benchmark.generate.plan import Plan, choose_rules, plan_for
from benchmark.replaying import each
from benchmark.replies import Replies
from benchmark.run_folder import RunFolder
from monitor.assess.retrieval import own_rules
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.options import add_model_options, config_from
from monitor.core.errors import InputError, explain
from monitor.core.text import plain
from monitor.models.ledger import MemoryLedger
from monitor.models.settings import ModelSettings
from monitor.rules import load_rules

REPORT = "generated.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--rules",
        type=options.positive,
        required=True,
        metavar="N",
        help="how many; each gives a sample and its twin",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="run again into it to resume")
    add_model_options(parser)
    add(
        "--rule",
        action="append",
        default=[],
        metavar="ID",
        help="take this rule first; then yours, then ours",
    )
    add(
        "--long",
        type=_share,
        default=0.0,
        metavar="SHARE",
        help="the chance, from 0 to 1, that a log is long",
    )
    add("--tries", type=options.positive, default=3, metavar="N", help="for each rule (default 3)")
    add("--pictures", metavar="SPEC", help="make pictures, not logs, with openai:MODEL or gemini:MODEL")
    add("--pictures-base-url", metavar="URL", help="another server for the image model")
    add("--picture-price", type=_price, metavar="PRICE", help="of one picture, for a cap on spend")
    add("--estimate", action="store_true", help="say how many calls it may take, and stop")
    add("--seed", type=options.whole, default=0, help="for the choice of rules, personas and onsets")
    options.add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    config, folder = config_from(args), RunFolder(args.out)
    _check_together(args)
    painting = _painting(args, config.model)
    first = [*args.rule, *(rule.id for rule in own_rules(config.assessor))]
    rules = choose_rules(load_rules(config.assessor.rules_file), args.rules, first=first, seed=args.seed)
    plans = [plan_for(rule, long=args.long, seed=args.seed) for rule in rules]
    if config.model.provider is None:
        raise InputError("writing needs a chat model: --model openai:MODEL, gemini:MODEL or local:HUB_NAME")
    options.say(_estimate(plans, args))
    if args.estimate:
        return 0
    settings = {"model": config.model.name, "pictures": args.pictures, "seed": args.seed, "long": args.long}
    _begin(folder, settings)
    return _report(folder, settings, asyncio.run(_make_all(plans, config.model, painting, args)))


def _price(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number, 0 or more")


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number from 0 to 1")


def _check_together(args: argparse.Namespace) -> None:
    if args.batch is None and args.blind:
        raise InputError("--blind splits the requests of batch mode, so it needs --batch DIR")
    if len(set(args.rule)) > args.rules:
        raise InputError(f"--rule names {len(set(args.rule))} rules, but --rules is {args.rules}")
    if args.pictures is None and (args.pictures_base_url is not None or args.picture_price is not None):
        raise InputError("--pictures-base-url and --picture-price need --pictures")
    if args.pictures is not None and args.long:
        raise InputError("--long is for logs: a row has 2 or 3 pictures")


def _painting(args: argparse.Namespace, chat: ModelSettings) -> ModelSettings | None:
    if args.pictures is None:
        return None
    try:
        return painter_settings(chat, args.pictures, args.pictures_base_url, args.picture_price)
    except ValidationError as error:
        raise InputError(f"--pictures: {explain(error)}") from None


def _estimate(plans: Sequence[Plan], args: argparse.Namespace) -> str:
    calls = 3 * len(plans)  # To write, to check, and to check the twin.
    text = (
        f"{len(plans):,} rules: {calls:,} chat calls if all pass at once, and at most {calls * args.tries:,}."
    )
    if args.pictures:
        least, most = sum(plan.pictures + 1 for plan in plans), 4 * len(plans) * args.tries
        text += f" Likewise {least:,} pictures, and at most {most:,}."
    return f"{text} What is in the cache is not asked again."


def _begin(folder: RunFolder, settings: dict[str, Any]) -> None:
    """Scenarios that were made in another way are neither overwritten nor added to."""
    if scenarios.find(folder.path):
        report = folder.path / REPORT
        earlier = parse_json(read_text(report), str(report)) if report.is_file() else None
        if not isinstance(earlier, dict) or earlier.get("settings") != settings:
            raise InputError(
                f"{folder.path} holds scenarios that were not made with this model, --pictures, --seed and"
                " --long; name another --out"
            )
    else:
        folder.write_json(REPORT, {"settings": settings})


async def _make_all(
    plans: Sequence[Plan], chat: ModelSettings, painting: ModelSettings | None, args: argparse.Namespace
) -> list[Made]:
    folder, ledger = RunFolder(args.out), MemoryLedger()
    with batch_round(args.batch, blind=args.blind) as batch:
        async with AsyncExitStack() as stack:
            model, painter = Replies(folder.cache, batch).model(chat, ledger), None
            await stack.enter_async_context(aclosing(model))
            if painting is not None:
                painter = await stack.enter_async_context(
                    aclosing(build_painter(painting, ledger, folder.cache))
                )
            maker = Maker(model, painter, args.tries)

            async def make(plan: Plan) -> Made:
                made = await maker.make(plan)
                for name, content in made.files.items():
                    folder.write(name, content)
                return made

            results = await each(plans, make, 1 if chat.in_process else chat.concurrency, "Writing")
        stop_if_waiting(batch)
    if batch is None:
        used = (await ledger.read()).total
        options.say(
            f"Made {used.calls:,} new calls" + (f", which cost {used.cost:.4g}." if used.cost else ".")
        )
    return results


def _report(folder: RunFolder, settings: dict[str, Any], results: Sequence[Made]) -> int:
    kept = sum(bool(made.files) for made in results)
    rejected = [
        {"rule": made.rule, "cause": r.cause, "detail": r.detail} for made in results for r in made.rejections
    ]
    failed = {made.rule: made.failure for made in results if made.failure}
    given_up = [made.rule for made in results if not made.files and not made.failure]
    aucs = giveaways(scenarios.load(scenarios.find(folder.path)).samples)
    folder.write_json(
        REPORT,
        {"settings": settings, "rules": len(results), "kept": kept, "given_up": given_up, "failed": failed}
        | {"rejected": rejected, "auc": {name: round(auc, 3) for name, auc in aucs.items()}},
    )
    lines = [f"Kept {kept:,} of {len(results):,} samples, each with its twin, in {folder.path}."]
    lines += [f"Rejected {n:,}: {cause}." for cause, n in Counter(r["cause"] for r in rejected).most_common()]
    lines += [f"Gave up on {len(given_up):,}, with every try rejected."] * bool(given_up)
    lines += [
        f"{n:,} not finished, which running this again resumes: {why}"
        for why, n in Counter(failed.values()).most_common(3)
    ]
    lines += [f"AUC {auc:.2f} by {name}." for name, auc in aucs.items()]
    print(*map(plain, lines), sep="\n")
    if not kept:
        why = next(iter(failed.values()), "every try was rejected, so use a larger model or more --tries")
        raise InputError(f"no sample passed: {why}. See {folder.path / REPORT}")
    return UNASSESSED if failed else 0
