"""The planner tries the user's code on a few records. A real run keeps what came out, for the next planning."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa

from shardsmith.core import blocks, serial
from shardsmith.engine import digests
from shardsmith.engine.cache import Cache
from shardsmith.steps.transform import dependencies
from shardsmith.steps.transform.code import Code, Runner

_DIGEST_BYTES = hashlib.sha256().digest_size


class Trials:
    """Stands in for the code while a run is planned."""

    def __init__(self, code: Code, revision: str, cache: Cache) -> None:
        self._key, self._cache = serial.fingerprint(code, revision), cache
        self._runner = Runner(code)

    def check(self) -> None:
        """Raise if the code cannot be loaded, or does not take its settings. It is not called."""

        def load() -> pa.RecordBatch:
            self._runner.load()
            return pa.record_batch({})

        self._remembered(self._key, load)

    def __call__(self, batch: pa.RecordBatch, file: str) -> pa.RecordBatch:
        records = digests.of_records(batch).tobytes() + blocks.origins(batch).tobytes()
        key = serial.fingerprint(self._key, str(batch.schema), hashlib.sha256(records).hexdigest())
        return self._remembered(key, lambda: self._runner(batch, file))

    def _remembered(self, key: str, run: Callable[[], pa.RecordBatch]) -> pa.RecordBatch:
        """A trial is stored as a checksum, a line with the files that the code depended on, and an Arrow stream."""
        stored = self._cache.trial(key)
        if stored[:_DIGEST_BYTES] == hashlib.sha256(stored[_DIGEST_BYTES:]).digest():
            record, _, stream = stored[_DIGEST_BYTES:].partition(b"\n")
            with suppress(ValueError):
                if dependencies.holds(serial.loads(record)):
                    self._cache.keep_trial(key, stored)
                    return pa.ipc.open_stream(stream).read_next_batch()
        result, sink = run(), pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, result.schema, options=options) as writer:
            writer.write_batch(result)
        record = serial.dumps(self._runner.recorder.record(key, "", self._cache.output)).encode()
        content = b"\n".join([record, sink.getvalue()])
        self._cache.keep_trial(key, hashlib.sha256(content).digest() + content)
        return result
