from stage_fixtures import folder  # noqa: F401
