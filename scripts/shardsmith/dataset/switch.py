"""The switch from one data set to the next, which is the only time when neither can be read.

All that takes long is done before it. Its journal is written first, so that whoever comes next can complete it.
Each step is on the disk before the next one begins, so that holds after a power loss too.
"""

from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath

from shardsmith.dataset import card_file, claims, journal, manifest, waiting
from shardsmith.dataset.journal import Journal
from shardsmith.storage.base import Storage
from shardsmith.storage.receipts import StoredFile

_MARKER = "INCOMPLETE"
_MARKER_TEXT = b"Shardsmith is replacing the shards of this folder. If no run is under way, run it again.\n"


def switch(
    storage: Storage, files: list[StoredFile], outdated: set[str], indexes: Collection[str], new_manifest: StoredFile
) -> None:
    """Move those of `files` that are waiting to their places, remove `outdated`, and publish the waiting manifest.

    `indexes` are the paths of the formats' own indexes. A switch that was left unfinished is superseded.
    """
    arriving = [file for file in files if waiting.is_waiting(storage, file)]
    unfinished = journal.read(storage)
    markers = set(filter(claims.lies_within, unfinished.markers if unfinished else ()))
    outdated = outdated - markers
    changing = {file["path"] for file in arriving} | outdated
    markers |= _markers(changing.difference(indexes))
    planned = Journal(arriving, sorted(outdated), sorted(changing.intersection(indexes)), sorted(markers), new_manifest)
    storage.sync(waiting.located(storage, file)["path"] for file in (*files, new_manifest))
    _carry_out(storage, planned)


def resume(storage: Storage) -> None:
    """Complete a switch that was interrupted, unless its files are gone. For whoever holds the output's lock."""
    if (unfinished := journal.read(storage)) is None:
        return
    storage.survey()
    if unfinished.manifest["path"] != manifest.NAME or not all(map(claims.lies_within, unfinished.paths)):
        return
    if card_file.is_users(storage):  # It may have been written since the switch was planned.
        arriving = [file for file in unfinished.arriving if file["path"] != card_file.NAME]
        unfinished = replace(unfinished, arriving=arriving)
    files = [*unfinished.arriving, unfinished.manifest]
    if all(waiting.is_waiting(storage, file) or storage.holds(file) for file in files):
        _carry_out(storage, unfinished)


def _markers(changing: set[str]) -> set[str]:
    """One for each kind of file in a `<split>/<format>/` whose listing takes more than one step to change."""
    counts = Counter(path.with_stem(_MARKER) for path in map(PurePosixPath, changing) if len(path.parts) == 3)
    return {str(marker) for marker, count in counts.items() if count > 1}


def _carry_out(storage: Storage, planned: Journal) -> None:
    if waiting.is_waiting(storage, planned.manifest):
        arriving = [file for file in planned.arriving if waiting.is_waiting(storage, file)]
        storage.require_within(planned.paths)
        with ExitStack() as prepared:
            *moves, move_manifest = (
                prepared.enter_context(storage.moving(waiting.copy_of(file)["path"], file))
                for file in (*arriving, planned.manifest)
            )
            journal.write(storage, planned)
            storage.sync([journal.NAME])
            storage.remove([manifest.NAME])
            storage.sync_names([manifest.NAME])
            storage.remove({file["path"] for file in arriving}.intersection(planned.indexes))
            for marker in planned.markers:
                storage.write(marker, _MARKER_TEXT)
            storage.retire(planned.outdated, waiting.FOLDER)
            for move in moves:
                move()
            storage.remove(planned.markers)
            storage.sync_names(planned.paths)
            move_manifest()
            storage.sync_names([manifest.NAME])
    storage.remove([journal.NAME])
