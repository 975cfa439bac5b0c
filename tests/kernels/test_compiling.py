import os
import shutil
import subprocess
import sys
from pathlib import Path

import vicinal

EVERY_KERNEL = """
import gc, numba, vicinal

for path in (None, "docs"):
    docs = vicinal.Collection.create(path)
    docs.add([{"id": "a", "passages": ["ёж sleeps", "刺猬"], "n": 1}, "the winter sleep"])
    docs.add(["owls"])
    docs.delete("a")
    for query in ("sleep", '"the winter" sle* -owls', "the"):
        assert docs.search(query, where="not n = 2", syntax=True)[0].snippet
    docs.search_many(["sleep"] * 999)
    docs.compact()
assert gc.isenabled()
kernels = [f for f in gc.get_objects() if isinstance(f, numba.core.dispatcher.Dispatcher)]
print([f.__name__ for f in kernels if f._cache.cache_path and len(f.signatures) > 1])
"""


def run(*arguments, **variables):
    environment = os.environ | variables
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_the_first_run_says_that_it_compiles_and_writes_nothing_to_the_install(tmp_path):
    install, ignored = tmp_path / "install", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(vicinal.__file__).parent, install / "vicinal", ignore=ignored)
    before = sorted(install.rglob("*"))
    variables = {"PYTHONPATH": str(install), "VICINAL_CACHE": str(tmp_path / "cache")}
    first = run("-B", "-c", EVERY_KERNEL, **variables)
    assert first.stderr.count("compiling") == 1
    assert first.stdout == "[]\n", "these kernels were compiled twice"
    shutil.rmtree("docs")
    assert run("-B", "-c", EVERY_KERNEL, **variables).stderr == ""
    assert sorted(install.rglob("*")) == before


def test_it_works_with_nowhere_to_keep_kernels(tmp_path):
    (tmp_path / "file").touch()
    script = "from vicinal.text import Analyzer; print(Analyzer()('owls'))"
    done = run("-c", script, VICINAL_CACHE=str(tmp_path / "file" / "cache"))
    assert done.stdout == "['owl']\n"
    assert "VICINAL_CACHE" in done.stderr


def test_importing_and_help_load_no_heavy_library():
    loaded = "import sys; print(sorted({'numba', 'numpy', 'sklearn'} & set(sys.modules)))"
    assert run("-c", f"import vicinal.cli; {loaded}").stdout == "[]\n"
    assert "sklearn" not in run("-c", f"import vicinal.evaluate; {loaded}").stdout
