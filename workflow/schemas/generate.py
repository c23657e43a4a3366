"""Prints config.schema.json: python workflow/schemas/generate.py > workflow/schemas/config.schema.json"""

import json

from shardsmith.pipeline.config import Config

print(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}, indent=2))
