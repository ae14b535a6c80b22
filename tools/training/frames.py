"""Writes the caption vectors that ship. Nothing is trained.

Run `python -m tools.training.frames` after changing captions.
It encodes the new ones, or with `--all` every one.
"""

import argparse

from monitor.assess.embedded.frames import SHIPPED, FrameScorer
from monitor.models.encoders import ship_vectors
from monitor.models.image_encoder import encode_captions
from monitor.rules import load_rules


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="encode every caption anew")
    anew, scorer = parser.parse_args().all, FrameScorer(load_rules())
    ship_vectors(SHIPPED, scorer.captions, encode_captions(scorer.captions) if anew else scorer.vectors)
    print(f"Wrote {len(scorer.captions)} captions to {SHIPPED.name}")


if __name__ == "__main__":
    main()
