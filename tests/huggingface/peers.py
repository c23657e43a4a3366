"""What the real transformers, in versions 4 and 5, makes of folders of tokenizer files."""

import json
import os
import subprocess
from pathlib import Path

import environments
import runs

PEERS = Path(os.environ.get("SHARDSMITH_PEERS") or runs.ROOT / ".venv-peers").absolute()
_SCRIPT = """
import json, sys
sys.modules["torch"] = None  # Tokenizers do without it, and it takes seconds to import.
from transformers import AutoTokenizer
results = {}
for folder, texts in json.load(sys.stdin).items():
    own = AutoTokenizer.from_pretrained(folder)
    marked = own("a", return_special_tokens_mask=True)
    results[folder] = {
        "ids": own(texts, add_special_tokens=False).input_ids,
        "prefix": marked.input_ids[: marked.special_tokens_mask.index(0)],
        "eos": own.eos_token_id,
        "mask": own.mask_token_id,
        "inputs": list(own("a")),
    }
print(json.dumps(results))
"""


def by_transformers(version, texts_by_folder, scratch):
    if version == 4:
        runs.require((python := PEERS / "bin/python").exists(), "The peers' environment")
    else:
        python = environments.python("trainer", scratch)
    asked = json.dumps({str(folder): texts for folder, texts in texts_by_folder.items()})
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([python, "-c", _SCRIPT], input=asked, env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {Path(folder).name: found for folder, found in json.loads(done.stdout.splitlines()[-1]).items()}
