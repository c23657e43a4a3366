"""What PyTorch knows about this process. It is asked only if the user has imported it."""

import sys


def worker() -> tuple[int, int] | None:
    """In a DataLoader's worker, its number and how many there are."""
    data = sys.modules.get("torch.utils.data")
    info = data.get_worker_info() if data else None
    return None if info is None else (info.id, info.num_workers)


def rank_and_world_size() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def register_iterable(kind: type) -> None:
    """Have `kind` count as an IterableDataset."""
    if base := getattr(sys.modules.get("torch.utils.data"), "IterableDataset", None):
        base.register(kind)
