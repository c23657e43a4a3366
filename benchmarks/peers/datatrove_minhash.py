"""datatrove's four stages of MinHash deduplication, with FineWeb's settings, on two workers.

datatrove_minhash.py FOLDER_OF_JSONL OUT
"""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

if __name__ == "__main__":
    folder, out = sys.argv[1:]
    config = minhash.MinhashConfig()
    stages = [
        (2, [JsonlReader(folder), minhash.MinhashDedupSignature(f"{out}/signatures", config)]),
        (config.num_buckets, [minhash.MinhashDedupBuckets(f"{out}/signatures", f"{out}/buckets", config=config)]),
        (1, [minhash.MinhashDedupCluster(f"{out}/buckets", f"{out}/ids", config)]),
        (
            2,
            [
                JsonlReader(folder),
                minhash.MinhashDedupFilter(f"{out}/ids"),
                JsonlWriter(f"{out}/kept", compression=None),
            ],
        ),
    ]
    for number, (tasks, steps) in enumerate(stages):
        LocalPipelineExecutor(steps, tasks, 2, f"{out}/logs/{number}", start_method="fork").run()
