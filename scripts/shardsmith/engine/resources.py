"""What a step asks of the machine for each of its jobs. Cheap to import."""

from dataclasses import dataclass, field, fields


@dataclass(frozen=True)
class Resources:
    """No fingerprint includes the fields, so changing them redoes nothing."""

    threads: int = field(default=1, compare=False)
    mem_mb: int | None = field(default=None, compare=False)
    """None leaves the estimate to the job's rule."""
    gpu: int = field(default=0, compare=False)

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    def __post_init__(self) -> None:
        for name, least in ("threads", 1), ("mem_mb", 1), ("gpu", 0):
            if (value := getattr(self, name)) is not None and value < least:
                raise ValueError(f"`{name}` is {value}. It should be at least {least}")

    @property
    def declared(self) -> dict[str, int]:
        """The values that differ from the defaults."""
        return {key.name: value for key in fields(self) if (value := getattr(self, key.name)) != key.default}
