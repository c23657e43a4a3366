"""Remove a data set, and nothing that somebody else put in its place."""

from shardsmith.dataset import card_file, claims, index, journal, manifest, origin, waiting
from shardsmith.storage.base import Storage


def remove_data_set(storage: Storage, dry_run: bool = False) -> list[str]:
    """Remove all published and waiting files that we wrote, and return their full paths or URLs.

    It can be killed and called again: the manifest goes first, and what says which files are ours goes last.
    """
    storage.survey()
    ours = claims.owned(storage) - {index.NAME}
    if not card_file.is_users(storage):
        ours.add(card_file.NAME)
    has_manifest = bool(storage.stamp(manifest.NAME)) and manifest.read_if_ours(storage) is not None
    stages = [
        [manifest.NAME] * has_manifest,
        sorted({*ours, *waiting.paths(storage), origin.NAME}),
        [index.NAME] * index.is_ours(storage),
        [journal.NAME],
    ]
    stages = [[path for path in paths if storage.stamp(path)] for paths in stages]
    storage.require_within(path for paths in stages for path in paths)
    if not dry_run:
        for paths in stages:
            storage.remove(paths)
        storage.settle_claims(set())
    return [storage.name(path) for paths in stages for path in paths]
