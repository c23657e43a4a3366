"""Make a data set's tokenizer folder the model folder of the smallest GPT-2: python hparams.py [DATA_SET]"""

import json
import shutil
import sys

import shardsmith

data = shardsmith.open(sys.argv[1] if len(sys.argv) > 1 else "results")
sizes = {"n_vocab": data.manifest["tokenizer"]["vocab_size"], "n_ctx": 1024, "n_embd": 768, "n_head": 12, "n_layer": 12}
folder = data.path / "tokenizer"
(folder / "hparams.json").write_text(json.dumps(sizes, indent=2) + "\n")
shutil.copyfile(folder / "tokenizer.model", folder / "sp.model")  # The trainer opens the model by this name.
