import gc
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from polyloop.errors import Internal
from polyloop.languages.llvm.text import check, parse
from polyloop.measure import verify

# No test, nor any process that one starts, sees the host's caches or vectors.
os.environ["POLYLOOP_MACHINE"] = str(Path(__file__).parent / "machines" / "reference.toml")
# gcc and clang look here first for their linker.
os.environ["COMPILER_PATH"] = str(Path(__file__).parent / "linker")
# Each process that imports numpy would start a thread for each core, and those spin.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# As the command does. Most objects live as long as their test, so frequent collections find nothing.
gc.set_threshold(50_000)

# POLYLOOP_SCALE=100 runs each property test on a hundred times as many examples.
settings.register_profile(
    "polyloop",
    deadline=None,
    database=None,
    derandomize="POLYLOOP_SCALE" not in os.environ,
    # Shrinking takes minutes, so only a search for faults does it.
    phases=list(Phase) if "POLYLOOP_SCALE" in os.environ else [Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("polyloop")


def pytest_addoption(parser):
    parser.addoption("--update-goldens", action="store_true", help="rewrite the expected outputs")


def pytest_collection_modifyitems(items):
    """Folders of short files come last, so that no core waits for another at the end."""
    items.sort(key=lambda item: item.path.parent.name in ("api", "cost", "draw", "locality"))


def pytest_collection_finish():
    """The modules and the tests stay to the end, so no collection need look at them again."""
    gc.freeze()


@pytest.fixture
def golden(request):
    def compare(path: Path, text: str):
        if request.config.getoption("--update-goldens"):
            path.write_text(text)
        assert text == path.read_text()

    return compare


@pytest.fixture(autouse=True, scope="session")
def small_forks():
    """Each module of IR is checked in a fork, which costs far less from a small process."""
    own = os.getpid()
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as small,
        pytest.MonkeyPatch.context() as patch,
    ):

        def checked(source, name):
            if os.getpid() != own:
                return check.check(source, name)
            check.require_llvmlite(name)
            return small.submit(check.check, source, name).result()

        patch.setattr(parse, "check", checked)
        yield


@pytest.fixture(autouse=True)
def brisk_verify(request, monkeypatch):
    """Where `verify` is the judge and not the subject, it spends a tenth of its effort on ventures."""
    if not {"measure", "faults"} & set(request.path.parts[-2:]):
        monkeypatch.setattr(verify, "EFFORT", verify.EFFORT // 10)


@pytest.fixture(autouse=True)
def internal_errors(request, monkeypatch):
    """Users lose only a nest to one of these. A test fails, unless it asks for this list."""
    found = []

    def noted(error, *arguments):
        Exception.__init__(error, *arguments)
        found.append(error)

    monkeypatch.setattr(Internal, "__init__", noted)
    yield found
    if found and "internal_errors" not in request.function.__code__.co_varnames:
        raise found[0]
