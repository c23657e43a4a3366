"""Finds the documents that `like` names, and checks that they have a text before any job starts."""

from collections.abc import Iterator, Sequence

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.records import Records, Run, check
from shardsmith.sources.listing.layout import NoFiles
from shardsmith.steps.dedup.against import TakeIds, TakeTexts, lies_within
from shardsmith.steps.read.inputs import file_sets
from shardsmith.steps.read.settings import Source
from shardsmith.steps.score.settings import LikedSet
from shardsmith.steps.tokenize.content import Documents
from shardsmith.steps.where.step import Where

_KEY = "score: like"


def liked_records(given: Sequence[LikedSet], run: Run) -> Iterator[Records]:
    """All files and all splits of a set are read, whatever `limit` says. A data set's ids are decoded."""
    for liked in given:
        if any(lies_within(liked.path, folder) for folder in (run.config.output, str(run.cache.output))):
            raise ShardsmithError(f"`{_KEY}`: {liked.path} is this run's own output. Choose another `output`.")
        # The top level's `kind` is that of the corpus, such as a crawl, which the examples seldom share.
        keys = liked.model_dump(exclude={"kind", "where"}, exclude_unset=True)
        source = Source(split="liked", kind=liked.kind, **keys)
        config = run.config.model_copy(update={"input": [source], "limit": None})
        try:
            files = next(file_sets(config, run.cache.output), None)
        except NoFiles:
            raise ShardsmithError(f"`{_KEY}`: no data set or data file matches {liked.path}. Check the path.") from None
        if not (files and any(file.size for file in files.files)):
            raise ShardsmithError(f"`{_KEY}`: {liked.path} has no records. Check the path.")
        if (data := files.data_set) and data.is_pickled:
            raise ShardsmithError(
                f"`{_KEY}`: the values of {liked.path} are pickled, and unpickling can run code. "
                "Name the files that it was made from instead."
            )
        text = config.text_of(source)
        take = TakeIds(files) if data and data.tokenizer and not liked.text else TakeTexts(text)
        records = Records([files], Documents(config, text), [*([Where(liked.where)] if liked.where else []), take], run)
        try:
            for step in records.steps:
                check(step, [records])
        except ShardsmithError as error:
            cure = "An item can say how it is read, as in {path: …, text: FIELD}"
            raise ShardsmithError(f"`{_KEY}`: {error} {cure}.") from None
        records.finish()
        yield records
