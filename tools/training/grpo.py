"""Trains a chat model to warn unprompted, by GRPO or, for comparison, on the labels. See docs/generating.md.

python -m tools.training.grpo generated --model HuggingFaceTB/SmolLM2-135M-Instruct --out trained
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
import trl
from datasets import Dataset

from benchmark.cli.options import positive, whole
from benchmark.datasets import load_dataset
from benchmark.reward import Example, examples_of
from monitor.assess.reply import HAZARDS_SCHEMA
from monitor.core.errors import InputError
from monitor.models.hub import fetch
from monitor.models.local import one_turn
from monitor.models.schema_constraint import SchemaConstraint, vocabulary
from monitor.rules import load_rules


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a chat model to warn unprompted.")
    add = parser.add_argument
    add("dataset", type=Path, help="a folder of scenarios with twins; `generated` for those that ship")
    add("--model", required=True, metavar="HUB_NAME_OR_FOLDER")
    add("--out", type=Path, required=True, metavar="FOLDER", help="then run it as --model local:FOLDER")
    add("--supervised", action="store_true", help="imitate the labels, in place of GRPO")
    add("--split", choices=("tune", "all"), default="tune", help="tune leaves the report half for scoring")
    add("--steps", type=positive, default=200)
    add("--windows", type=positive, default=4, help="in a step")
    add("--draws", type=positive, default=8, help="replies to each window that GRPO compares")
    add("--tokens", type=positive, default=192, help="the longest reply in GRPO")
    add("--rate", type=float, default=1e-5, help="the learning rate")
    add("--layers", type=positive, metavar="N", help="train only the top N, which is much faster")
    add("--seed", type=whole, default=0)
    args = parser.parse_args()
    try:
        train(args)
    except InputError as error:
        parser.exit(2, f"{error}\n")


def train(args: argparse.Namespace) -> None:
    if args.draws < 2:
        raise InputError("GRPO compares replies, so --draws must be 2 or more")
    if args.out.exists() and (args.out.is_file() or any(args.out.iterdir())):
        raise InputError(f"{args.out} is not an empty folder; name another --out")
    examples = asyncio.run(examples_of(load_dataset(args.dataset, split=args.split).samples, args.seed))
    tokenizer = fetch(transformers.AutoTokenizer, args.model)
    # A chat template writes its own start token. TRL would have Llama's or Gemma's tokenizer add a second.
    tokenizer.backend_tokenizer.post_processor = None
    model = fetch(transformers.AutoModelForCausalLM, args.model, dtype=torch.float32)
    if args.layers:
        model.requires_grad_(False)
        model.get_decoder().layers[-args.layers :].requires_grad_(True)
    gpu = torch.cuda.is_available()
    common = {
        "output_dir": str(args.out),
        "max_steps": args.steps,
        "learning_rate": args.rate,
        "gradient_accumulation_steps": args.windows,
        "gradient_checkpointing": gpu,
        "bf16": gpu and torch.cuda.is_bf16_supported(),
        "use_cpu": not gpu,
        "seed": args.seed,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }
    prompts = [_prompt(example, tokenizer) for example in examples]
    if args.supervised:
        replies = [_labelled_reply(example) + tokenizer.eos_token for example in examples]
        trainer = trl.SFTTrainer(
            model,
            args=trl.SFTConfig(**common, per_device_train_batch_size=1, max_length=None),
            train_dataset=Dataset.from_dict({"prompt": prompts, "completion": replies}),
            processing_class=tokenizer,
        )
    else:

        def reward(completions: Sequence[str], number: Sequence[int], **_: object) -> list[float]:
            return [examples[n].reward(reply) for n, reply in zip(number, completions, strict=True)]

        _hold_to_schema(model, tokenizer)
        draws = {"num_generations": args.draws, "per_device_train_batch_size": args.draws}
        trainer = trl.GRPOTrainer(
            model,
            reward_funcs=reward,
            args=trl.GRPOConfig(**common, **draws, max_completion_length=args.tokens),
            train_dataset=Dataset.from_dict({"prompt": prompts, "number": list(range(len(prompts)))}),
            processing_class=tokenizer,
        )
    trainer.train()
    model.save_pretrained(args.out)
    fetch(transformers.AutoTokenizer, args.model).save_pretrained(args.out)
    (args.out / "steps.json").write_text(json.dumps(trainer.state.log_history, indent=1))


def _prompt(example: Example, tokenizer: Any) -> str:
    turn = {"role": "user", "content": "\n".join(map(str, one_turn(example.request)))}
    return str(
        tokenizer.apply_chat_template(
            [turn], add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
    )


def _labelled_reply(example: Example) -> str:
    if (target := example.target) is None:
        return json.dumps({"hazards": []})
    advice = next((rule.advice for rule in load_rules() if rule.act == target.truth.act), "Stop now.")
    hazard = {
        "hazard": target.truth.act,
        "reason": target.truth.reason,
        "advice": advice,
        "severity": target.severity or "warning",
        "confidence": 0.9,
        "evidence": [*target.needs, target.onset],
        "rule": None,
        "repeats": None,
    }
    return json.dumps({"hazards": [hazard]}, ensure_ascii=False)


def _hold_to_schema(model: Any, tokenizer: Any) -> None:
    """Draw replies as `local:` does. Unguided, a small model's are all unreadable, and none is preferred."""
    words, unguided = vocabulary(tokenizer), model.generate

    def generate(**inputs: Any) -> Any:
        guides = [SchemaConstraint(HAZARDS_SCHEMA, words) for _ in inputs["input_ids"]]

        def guide(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            rows = zip(guides, tokens.split(1), scores.split(1), strict=True)
            done = tokenizer.eos_token_id, tokenizer.pad_token_id
            return torch.cat([row if int(said[0, -1]) in done else one(said, row) for one, said, row in rows])

        return unguided(**inputs, logits_processor=[guide])

    model.generate = generate


if __name__ == "__main__":
    main()
