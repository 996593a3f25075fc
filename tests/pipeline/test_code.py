import os
import py_compile
import subprocess
import sys
import time
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import count

import pytest

from shillbench.attacks.base import Attack
from shillbench.core.components import built_in
from shillbench.defences.base import Detector
from shillbench.models.base import Model
from shillbench.pipeline.code import Code
from shillbench.pipeline.libraries import versions
from shillbench.pipeline.syntax import syntax

BINARY = f"fast{EXTENSION_SUFFIXES[0]}"
FILES = {
    "plug.py": "import os, numpy\ndef f():\n    from kit import near\n    import fast\n",
    "kit/__init__.py": "",
    "kit/near.py": "from .deep.far import X\n",
    "kit/deep/__init__.py": "",
    "kit/deep/far.py": "try:\n    from ..last import X\nexcept ImportError:\n    X = 1\n",
    "kit/last.py": "X = 2\n",
    "kit/unused.py": "X = 3\n",
    BINARY: "machine code",
}


@pytest.fixture
def reach(tmp_path):
    """The code that a plug-in reaches, each time in a new folder."""
    folders = count()

    def reach(changes=()):
        folder = tmp_path / str(next(folders))
        for name, text in (FILES | dict(changes)).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        code = Code()
        code.add(f"{folder}/plug.py:Mine")
        return code

    return reach


@pytest.mark.parametrize("name", [name for name in FILES if name != "kit/unused.py"])
def test_an_edit_to_any_file_that_is_imported_counts(reach, name):
    assert reach({name: FILES[name] + "Y = 1\n"}).digest() != reach().digest()


def test_words_layout_place_and_unused_files_do_not_count(reach):
    changes = {"kit/last.py": '"""Words."""\n\nX = (\n    2\n)  # Why.\n', "kit/unused.py": ""}
    assert reach(changes).digest() == reach().digest()
    assert reach().libraries == {"numpy"}


def test_the_digest_of_a_file_is_the_same_in_every_python(tmp_path):
    """Python 3.12 parses and prints f-strings in another way, and gave classes a new field."""
    text = (
        """class A:\n    def f(self, x):\n        return f"{x['a']!r:>{x}} '" 'b', None, "None" """
    )
    (tmp_path / "a.py").write_text(text)
    assert syntax(tmp_path / "a.py").digest[:16] == "ef577b4f245abce4"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = None", "x = 'None'"),
        ("x = 1", "x = 1.0"),
        ("{**a, b: c}", "{b: a, **c}"),
        ("x = ''", "x = 0"),
    ],
)
def test_code_that_differs_slightly_has_another_digest(reach, one, other):
    assert reach({"kit/last.py": one}).digest() != reach({"kit/last.py": other}).digest()


def test_a_library_outside_site_packages_counts_by_its_version(reach, tmp_path, monkeypatch):
    target = tmp_path / "vendor"
    (target / "big-2.0.dist-info").mkdir(parents=True)
    (target / "big-2.0.dist-info/METADATA").write_text("Name: big\nVersion: 2.0\n")
    (target / "big-2.0.dist-info/RECORD").write_text("big.py,sha256=x,10\n")
    (target / "big.py").write_text("not Python at all")
    (target / "beside_big.py").write_text("X = 1")
    monkeypatch.syspath_prepend(target)
    code = reach({"plug.py": "import big, beside_big"})
    assert versions(code.libraries) == {"big": ["2.0"]}
    assert {file.name for file in code.files} == {"plug.py", "beside_big.py"}


def test_a_long_chain_of_imports_and_a_deep_expression_are_followed(reach):
    chain = {f"link{n}.py": f"import link{n + 1}" for n in range(1200)}
    code = reach({"plug.py": "import link0\nx = " + " + ".join("1" * 900), **chain})
    assert len(code.files) == 1201


def test_python_does_not_run_old_bytecode_after_an_edit_that_keeps_size_and_date(tmp_path):
    file = tmp_path / "module.py"
    file.write_text("print(1)")
    py_compile.compile(file)
    before = file.stat()
    time.sleep(0.05)
    file.write_text("print(2)")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    Code().add(str(file))
    command = [sys.executable, "-c", "import module"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "2\n"


@pytest.mark.parametrize("base", [Attack, Model, Detector])
@pytest.mark.parametrize("script", ["forge", "clean", "cell", "detect"])
def test_no_script_imports_a_built_in_whose_every_edit_would_then_rerun_it(request, base, script):
    code = Code()
    code.add(str(request.config.rootpath / f"workflow/scripts/{script}.py"))
    own = {sys.modules[kind.__module__].__file__ for kind in built_in(base).values()}
    assert not own & set(map(str, code.files))
