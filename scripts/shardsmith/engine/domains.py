"""Counts the dropped records by the domain of their field `url`."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shardsmith.engine.metrics import Metrics

_HOST = r"^\s*(?:[a-z][a-z0-9+.-]*://|//)?(?:[^/?#]*@)?(?:www\.)?(?P<host>\[[^\]/]*\]|[^/?#:\s]*[^/?#:\s.])"
_MOST = 300
"""How many pairs of a domain and a reason a part reports."""


def note_losses(metrics: Metrics, urls: Mapping[str, Sequence[pa.Array]]) -> None:
    """Count further dropped records, whose URLs are given by reason."""
    total = Counter(metrics.lost_domains)
    for reason, arrays in urls.items():
        column = pa.chunked_array([array.cast(pa.large_string()) for array in arrays])
        metrics.dropped_with_url[reason] = metrics.dropped_with_url.get(reason, 0) + len(column)
        found = pc.value_counts(pc.struct_field(pc.extract_regex(pc.ascii_lower(column), _HOST), "host").drop_null())
        hosts, counts = found.take(np.argsort(-found.field("counts").to_numpy(), kind="stable")[:_MOST]).flatten()
        pairs = zip(hosts.to_pylist(), counts.to_pylist(), strict=True)
        total.update({f"{host[:255]} {reason}": count for host, count in pairs})
    metrics.lost_domains = dict(total.most_common(_MOST))
