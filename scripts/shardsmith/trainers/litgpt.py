"""LitGPT, and whatever else reads with litdata."""

from collections.abc import Iterator

from shardsmith.trainers.base import SHUFFLED_WITH_VALIDATION, Output, Row, Trainer


def _call(output: Output) -> str | None:
    if not output.has("litdata"):
        return None
    loader = output.manifest["formats"]["litdata"].get("loader")
    has_tokens = loader == "tokens" or (loader is None and list(output.columns) == ["tokens"])
    more = ", item_loader=litdata.TokensLoader(2049)" if has_tokens else ""
    folder = output.literal("train", "litdata")
    if output.is_local and output.manifest["formats"]["litdata"].get("compression"):
        folder = f'"local:" + os.path.abspath({folder})'  # Otherwise litdata deletes each chunk that it has unpacked.
    return f"litdata.StreamingDataset({folder}{more})"


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    if output.manifest["formats"]["litdata"].get("compression"):
        yield (
            "litdata deletes each compressed chunk that it has unpacked. To keep a local data set whole, put `local:` "
            "before the folder's absolute path in StreamingDataset, which then unpacks copies in its cache."
        )


TRAINER = Trainer("LitGPT", {"text": {**SHUFFLED_WITH_VALIDATION, "formats": ["litdata"]}}, _call, _warnings)
