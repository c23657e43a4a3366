"""What a source's records hold, such as documents or conversations, and so how they get their text. Cheap to import."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    from shardsmith.engine.records import Records


class Content(ABC):
    """One object serves one source. `Records` calls it when a step declares that it needs the text, or changes it."""

    compared_field: str | None = None
    """The column by which records are compared if they have no text columns."""
    is_compared_by_text = True
    """Whether records are compared by a text, rather than by all their columns. It is known once they are compared."""

    @abstractmethod
    def add_texts(self, records: Records) -> list[str]:
        """Prepare the stages that give the records their text, and return its columns. There may be none."""

    @abstractmethod
    def storing_edits(self, records: Records) -> Sequence[Stage]:
        """Return the stages that carry an edit of the text over to the fields. Raise if it cannot be edited."""

    def before_rewriting(self, records: Records) -> None:
        """Prepare for a step that gets all fields and may change any."""
        records.prepare(*records.without_texts())

    def before_comparing(self, records: Records) -> None:
        """Prepare for a step that compares the records with each other."""
        records.require_texts()

    def only_compared(self, records: Records) -> Sequence[Stage]:
        """Return the stages that hide from a comparison the fields which are read only for other steps."""
        return ()

    def before_caching(self, records: Records) -> Sequence[Stage]:
        """Return the stages that remove what is not worth storing."""
        return ()

    def without_setting(self) -> Sequence[Stage]:
        """Return the stages that take out of the text what many records share, such as a system prompt."""
        return ()

    def require_words(self, records: Records, name: str) -> None:
        """Raise if the compared columns hold no text, for the step `name`, which compares words."""
        return None

    def require_lines(self, name: str) -> None:
        """Raise if the text has lost its line ends, for the step `name`, which judges by them."""
        return None
