"""Settings for the tests, and for the examples in the source and the docs."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("VICINAL_DATA", Path(__file__).parent / "../shared/data")).resolve()
SAMPLE = Path(__file__).with_name("sample")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if request.node.name == "models.md":
        request.getfixturevalue("english")


def give_up(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def english():
    """The default English encoder, from the Hugging Face hub."""
    from vicinal.errors import ModelError
    from vicinal.neural import Encoder

    try:
        return Encoder("english")
    except ModelError as error:
        if "the hub did not give it" not in str(error):
            raise
        give_up(str(error))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        give_up(f"the public data sets are not in {DATA}; set VICINAL_DATA")
    return DATA


@pytest.fixture(scope="session")
def sample():
    return SAMPLE


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def chromium():
    if not (found := shutil.which("chromium") or shutil.which("google-chrome")):
        give_up("there is no chromium on the PATH")
    return found
