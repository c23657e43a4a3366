"""What a model's class in transformers does, where its files do not say so. Cheap to import."""

from collections.abc import Callable

from shardsmith.tokenizers.side_files import SideFiles, content_of

GENERIC = "PreTrainedTokenizerFast"
"""The class that loads a tokenizer.json as it stands, in transformers 4 and 5."""
ORIGINAL_KEY = "original_tokenizer_class"
"""Where a data set's tokenizer_config.json keeps the model's own class, since it names the generic one."""

ADDS_BOS = {"Llama": True, "CodeLlama": True, "Gemma": True, "Cohere": True, "GPTNeoX": False}
"""These classes set the post-processor from `add_bos_token`, and this is its default."""
RENUMBERS = (
    "XLMRoberta Camembert Bartpho LayoutXLM M2M100 MBart MBart50 MLuke Nllb Pegasus PLBart SeamlessM4T XGLM".split()
)
"""These classes give the pieces of their SentencePiece file other ids."""
_STARTS_WITH_CLS = "Albert", "BigBird", "DebertaV2", "FNet", "RemBert"
_BY_MODEL_TYPE = {
    **dict.fromkeys(["llama", "mistral", "mixtral"], "Llama"),
    **dict.fromkeys(["gemma", "gemma2", "gemma3", "gemma3_text"], "Gemma"),
    **{name.lower(): name for name in ("Albert", "Bart", "Bert", "DistilBert", "GPT2", "Pegasus", "Qwen2", "T5")},
    **{name.lower(): name for name in ("CLIP", "Deberta", "FNet", "LED", "Longformer", "RemBert", "Roberta")},
    "big_bird": "BigBird",
    "qwen3": "Qwen2",
    "xlm-roberta": "XLMRoberta",
}


def name_of(side: SideFiles) -> str | None:
    """The model's class without its ending, as "Llama" for LlamaTokenizerFast. None if no file tells it."""
    if named := content_of(side.config.get(ORIGINAL_KEY, side.config.get("tokenizer_class"))):
        return named.removesuffix("Fast").removesuffix("Tokenizer")
    return _BY_MODEL_TYPE.get(side.model_type() or "")


def prefix_ids(
    side: SideFiles, stored: list[int] | None, bos: int | None, token_id: Callable[[str], int | None]
) -> list[int]:
    """The ids before every text. `stored` are the post-processor's, or None where there is no tokenizer.json."""
    name, asked = name_of(side), side.config.get("add_bos_token")
    if name in ADDS_BOS:
        first = bos if (ADDS_BOS[name] if asked is None else asked) else None
    elif stored or name in ("PreTrained", "TokenizersBackend"):
        return stored or []
    elif stored is None and name in _STARTS_WITH_CLS:
        first = token_id([*side.named("cls"), "[CLS]"][0])
    else:
        first = bos if asked else None
    return [] if first is None else [first]
