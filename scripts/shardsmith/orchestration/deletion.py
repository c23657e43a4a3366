"""Our part of `--delete-all-output`. Snakemake itself knows neither the published files nor all of the cache."""

from contextlib import suppress
from pathlib import Path

from shardsmith.core import cleanup, notices
from shardsmith.core.files import WORK
from shardsmith.core.lock import exclusive
from shardsmith.engine.cache import folders
from shardsmith.orchestration import saved_jobs
from shardsmith.orchestration.session import Session
from shardsmith.steps.read.inputs import STDLIB


def delete_output(session: Session, dry_run: bool) -> None:
    """Remove the data set and the cache. Files that we did not write stay."""
    from shardsmith.dataset.removal import remove_data_set

    cache = session.cache
    cache.refuse_foreign()
    if session.uses_default_config and all(source.location.startswith(STDLIB) for source in session.config.input):
        session.make_plan()  # refuses to take the user's own data set for the example's
    if dry_run:
        removed = remove_data_set(cache.storage, dry_run=True) + [str(cache.root)] * cache.root.exists()
    elif cache.output.exists() or session.paths.is_remote:
        with exclusive(cache.output):
            saved_jobs.retire(cache.output)
            removed = remove_data_set(cache.storage) + [str(cache.root)] * cache.root.exists()
            _clear_work_folder(session)
    else:
        return
    for path in removed:
        session.display.message(f"{'Would delete' if dry_run else 'Deleting'} {path}")


def _clear_work_folder(session: Session) -> None:
    """Remove our state, but for the lock, which is held, and the markers, which Snakemake deletes next."""
    from shardsmith.report import drops, origins

    cache, work = session.cache, session.cache.output / WORK
    cache.prune(live=())
    notices.clear(cache.output)
    cleanup.remove(cleanup.listed(work / "distrusted", cleanup.BY_ID))
    for file in cache.output / origins.MAP, cache.output / drops.MAP, work / "own-input", work / "repair.yaml":
        file.unlink(missing_ok=True)
    others = "cache", "claims", "distrusted", "logs", "notices", "submitted", "tmp", "waiting/tokenizer", "waiting"
    for folder in *(cache.root / name for name in folders()), *(work / name for name in others):
        with suppress(OSError):  # It is a link, or it holds files of the user's.
            folder.rmdir()
    if session.paths.is_remote:
        Path(session.paths.manifest).unlink(missing_ok=True)
