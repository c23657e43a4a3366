"""The trainers that `init --for` knows, a module for each. Cheap to import."""

from collections.abc import Iterator
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.trainers import (
    axolotl,
    litgpt,
    llamafactory,
    llmc,
    lmdb,
    megatron,
    megatron_bridge,
    mosaic,
    nanochat,
    nanogpt,
    nanotron,
    olmo_core,
    torchtune,
    transformers,
    trl,
    verl,
)
from shardsmith.trainers.base import Holds, Row
from shardsmith.trainers.base import Output as Output

TRAINERS = {
    "nanogpt": nanogpt.TRAINER,
    "llmc": llmc.TRAINER,
    "modded-nanogpt": llmc.MODDED_NANOGPT,
    "nanochat": nanochat.TRAINER,
    "nanotron": nanotron.TRAINER,
    "olmo-core": olmo_core.TRAINER,
    "megatron": megatron.TRAINER,
    "megatron-bridge": megatron_bridge.TRAINER,
    "torchtune": torchtune.TRAINER,
    "mosaic": mosaic.TRAINER,
    "litgpt": litgpt.TRAINER,
    "transformers": transformers.TRAINER,
    "trl": trl.SFT,
    "trl-reward": trl.REWARD,
    "trl-dpo": trl.DPO,
    "trl-kto": trl.KTO,
    "trl-grpo": trl.GRPO,
    "verl": verl.TRAINER,
    "llamafactory": llamafactory.TRAINER,
    "axolotl": axolotl.TRAINER,
    "lmdb": lmdb.TRAINER,
}
_IN_WORDS = {
    "text": "plain text",
    "examples": "fine-tuning examples",
    "pairs": "preference pairs",
    "prompts": "prompts without answers",
    "ids": "token ids",
}


def keys_for(name: str, holds: Holds) -> dict[str, Any]:
    """Return the config keys that a trainer needs for this kind of data."""
    kinds: list[Holds] = [holds, "examples"] if holds == "labelled answers" else [holds]  # The good ones are examples.
    if not (taken := [kind for kind in kinds if kind in TRAINERS[name].keys]):
        others = ", ".join(other for other, trainer in TRAINERS.items() if not trainer.keys.keys().isdisjoint(kinds))
        raise ShardsmithError(
            f"--for {name}: this data holds {_IN_WORDS.get(holds, holds)}, which that is not for. Choose from {others}."
        )
    return dict(TRAINERS[name].keys[taken[0]])


def calls(output: Output) -> dict[str, str]:
    """Return the call of each trainer that can read the output, by the trainer's title."""
    # A trainer of examples would learn the bad answers as well as the good ones.
    offered = (own for own in TRAINERS.values() if not ("examples" in own.keys and output.has_labelled_answers))
    return {trainer.title: call for trainer in offered if (call := trainer.call(output))}


def warnings(output: Output, index: list[Row]) -> Iterator[str]:
    for trainer in TRAINERS.values():
        if trainer.own_format in output.manifest["formats"] or (not trainer.own_format and trainer.call(output)):
            yield from trainer.warnings(output, index)
