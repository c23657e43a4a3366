"""The settings of `image`, and their check against the records. Cheap to import."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

from shardsmith.core.errors import FieldError
from shardsmith.engine.compiled import require_compiled
from shardsmith.engine.records import Records
from shardsmith.engine.settings import Count, MaybeCount
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Step
from shardsmith.steps import register
from shardsmith.steps.image import IMAGE

if TYPE_CHECKING:
    import pyarrow as pa


@register("image")
@dataclass(frozen=True)
class Image(Step):
    """Turns images upright, makes them RGB, shrinks and encodes them, and adds `width` and `height`."""

    short_side: MaybeCount = None
    long_side: MaybeCount = None
    """The most pixels of that side. No image is enlarged."""
    format: Literal["jpeg", "jpg", "png", "webp"] | None = None
    """Default: each image's own if it is one of these, else `png`."""
    quality: Count = 90
    """For JPEG and WebP, from 1 to 100."""
    max_pixels: Count = 64_000_000
    """A larger image is dropped before it is decoded."""
    column: str | None = None
    """The column with the images, if there are several."""

    rule = IMAGE
    rewrites_records = True

    def __post_init__(self) -> None:
        if self.quality > 100:
            raise ValueError("`quality` must be from 1 to 100")

    @property
    def gives(self) -> Mapping[str, pa.DataType]:
        import pyarrow as pa

        return {"width": pa.int64(), "height": pa.int64()}

    def stages(self, records: Records) -> Sequence[Stage]:
        require_compiled(f"{__package__}._resize", self.name)
        from shardsmith.engine import fields
        from shardsmith.steps.image.columns import bytes_in, has_path, kind_of, only_image_column
        from shardsmith.steps.image.conversion import FORMATS, Conversion, with_suffix
        from shardsmith.steps.image.stage import ConvertImages

        schema = records.schema
        column = self.column or only_image_column(schema)
        if column.endswith(".bytes") and bytes_in(schema, column.removesuffix(".bytes")):
            column = column.removesuffix(".bytes")
        if not (content := bytes_in(schema, column)):
            found = fields.type_of(schema, column)
            raise FieldError(f"the field `{column}` is {found}, not bytes or {{bytes, path}}. Name another in `column`")
        format, name = FORMATS.get(self.format or ""), column
        if content == column and column in schema.names and kind_of(column) == "image":
            # The column's name is a suffix, as in a WebDataset, so all its images must have the format that it says.
            format = format or FORMATS.get(column.rpartition(".")[2].lower(), "PNG")
            if (name := with_suffix(f".{column}", format)[1:]) != column and name in schema.names:
                raise FieldError(f"`{column}` would become `{name}`, which the records have. Choose another `format`")
        path = f"{column}.path" if has_path(schema, column) else None
        conversion = Conversion(self.short_side, self.long_side, format, self.quality, self.max_pixels)
        return [ConvertImages(content, path, {column: name} if name != column else {}, conversion, version("pillow"))]
