# The step `urls`. The jobs of the next step look their records up in the hashes.
#
#   blocklist -> the next step


use rule job from template as blocklist with:
    """Turn lists of hosts and URLs into sorted hashes."""
    output:
        PATHS.output_of("blocklist"),
    log:
        PATHS.log("blocklist"),
