"""Writes the caption vectors that ship. Nothing is trained.

Run `python -m tools.training.frames` after changing captions.
It encodes the new ones, or with `--all` every one.
"""

import argparse

from monitor.assess.embedded.caption_vectors import SHIPPED, caption_vectors
from monitor.assess.embedded.frame_scores import FrameScorer
from monitor.models.encoders import ship_vectors
from monitor.models.image_encoder import encode_captions
from monitor.rules import load_rules


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="encode every caption anew")
    encode = encode_captions if parser.parse_args().all else caption_vectors
    captions = FrameScorer(load_rules()).captions
    ship_vectors(SHIPPED, captions, encode(captions))
    print(f"Wrote {len(captions)} captions to {SHIPPED.name}")


if __name__ == "__main__":
    main()
