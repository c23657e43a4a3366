from stage_fixtures import folder, model  # noqa: F401
