import shutil

import pytest
from storage_cases import prepare

import runs


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The folder of a finished run. Tests that change it take `copy`."""
    folder = tmp_path_factory.mktemp("finished")
    prepare(folder)
    runs.run(folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    """Its data set and cache, in another place."""
    return shutil.copytree(finished / "results", tmp_path / "results")
