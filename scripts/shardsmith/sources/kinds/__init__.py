"""The kinds of input. Each module or folder registers its own, and imports Arrow only once a file is parsed."""

from shardsmith.sources.kinds import archives, arrow, audio, csv, images, json, parquet, text, web, wet, wiki

__all__ = ["archives", "arrow", "audio", "csv", "images", "json", "parquet", "text", "web", "wet", "wiki"]
