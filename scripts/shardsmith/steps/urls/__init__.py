"""`urls`: drops the records whose URL is on a list."""

from shardsmith.engine.rules import at_speed, of_files

BLOCKLIST = of_files("blocklist", 1, {"main": ".hashes"}, at_speed(2), lambda weight, at_once: 1000 + 8 * weight)
