"""OLMo-core."""

from collections.abc import Iterator

from shardsmith.trainers.base import Keys, Output, Row, Trainer

SEQUENCE = 4096


def _call(output: Output) -> str | None:
    config, tokenizer = output.config, output.manifest["tokenizer"]
    if not (output.has("olmo") and tokenizer) or (output.has_masks and config["sequence_length"]):
        return None
    if list(output.columns.values())[1:] not in ([], ["loss_mask"]):
        return None  # OLMo-core shifts the mask itself.
    eos = next((id for id in (tokenizer["added"]["eos"], tokenizer["eos_id"]) if id is not None), None)
    if eos is None:
        return None
    pad = eos if tokenizer["pad_id"] is None else tokenizer["pad_id"]
    arguments = [
        output.literal("train", "olmo", "*.npy"),
        f"tokenizer=olmo_core.data.TokenizerConfig({tokenizer['vocab_size']}, eos_token_id={eos}, pad_token_id={pad})",
        f"dtype=olmo_core.data.NumpyDatasetDType.uint{8 * output.bytes_per_id}",
    ]
    if len(output.columns) > 1:
        arguments.append(f"label_mask_paths=[{output.literal('train', 'olmo-masks', '*.npy')}]")
    if output.has_masks:
        # Without the table, OLMo-core would end an example at each EOS, which many templates put after every turn.
        kind, length = "NumpyPackedFSLDatasetConfig", config["max_length"]
        arguments += ["use_array_if_local=False", "generate_doc_lengths=True"]
    else:
        kind, length = "NumpyFSLDatasetConfig", config["sequence_length"]
    arguments.append(f"sequence_length={length or SEQUENCE}")
    return "\n".join([f"olmo_core.data.{kind}.glob(", *(f"    {argument}," for argument in arguments), ")"])


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    if not output.has_masks:
        return
    if output.config["sequence_length"]:
        yield "OLMo-core packs examples itself, and cannot tell them apart in rows. Leave `sequence_length` out."
    elif not output.config["max_length"]:
        yield "OLMo-core cuts examples that are longer than its `sequence_length`. Set `max_length` to that length."


_OLMO: Keys = {"formats": ["olmo"]}
_EXAMPLES: Keys = {"max_length": SEQUENCE, "columns": ["tokens", "loss_mask"], **_OLMO}
TRAINER = Trainer("OLMo-core", {"text": _OLMO, "examples": _EXAMPLES}, _call, _warnings, own_format="olmo")
