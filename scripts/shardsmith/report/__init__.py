"""What a run made, told to people: the figures that jobs gather, report.html, and the origin of each record."""
