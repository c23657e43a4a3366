"""Copy an object within the server, in such a way that the copy can be made to appear in a moment."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from shardsmith.core.urls import parse
from shardsmith.storage import s3
from shardsmith.storage.client import client, request

_PARTS_AT_ONCE = 8


@contextmanager
def copying(source: s3.Object, url: str, sha256: str) -> Iterator[Callable[[], s3.Object]]:
    """Yield the function that puts the copy at `url`. The parts of a large object are copied before that."""
    place, original = (dict(zip(("Bucket", "Key"), parse(end), strict=True)) for end in (url, source.url))
    notes = s3.notes_for(url, sha256)

    def written(answer: dict[str, Any]) -> s3.Object:
        return s3.Object(url, source.size, answer["ETag"].strip('"'))

    if source.size <= s3.ONE_REQUEST:
        parameters = {**place, **notes, "CopySource": original, "MetadataDirective": "REPLACE"}
        yield lambda: written(request(url, "copy_object", **parameters)["CopyObjectResult"])
        return

    place["UploadId"] = request(url, "create_multipart_upload", **place, **notes)["UploadId"]
    step = max(s3.PART, source.size // 9_999)

    def copy_part(start: int) -> dict[str, Any]:
        number, span = start // step + 1, f"bytes={start}-{min(start + step, source.size) - 1}"
        answer = request(url, "upload_part_copy", **place, PartNumber=number, CopySource=original, CopySourceRange=span)
        return {"PartNumber": number, "ETag": answer["CopyPartResult"]["ETag"]}

    try:
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as threads:
            parts = list(threads.map(copy_part, range(0, source.size, step)))
        yield lambda: written(request(url, "complete_multipart_upload", **place, MultipartUpload={"Parts": parts}))
    except BaseException:
        with suppress(Exception):  # Parts that are left behind are paid for.
            client().abort_multipart_upload(**place)
        raise
