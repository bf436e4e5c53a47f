import subprocess
import sys
from pathlib import Path

import pytest

from core.model.failures import Invalid


@pytest.mark.parametrize("table", [{"renderer": "file"}, {"renderer": "command", "command": ["false"]}])
def test_a_file_cell_takes_the_place_of_any_render(bench, tmp_path, table):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/moss.mp4").write_bytes(b"video")
    assert bench.render(table, file="moss.mp4").file == tmp_path / "inbox/moss.mp4"


@pytest.mark.parametrize(("cell", "words"), [("", "file cell is blank"), ("../a.mp4", "file cell points outside")])
def test_a_bad_cell_is_named(bench, cell, words):
    with pytest.raises(Invalid, match=words):
        bench.render({"renderer": "file"}, file=cell)


def test_importing_the_renderers_loads_no_heavy_library():
    code = (
        "import sys, creator.renderers, core.media.store, core.media.probe; "
        "[creator.renderers.RENDERERS[kind] for kind in creator.renderers.RENDERERS]; "
        "print(*{'av', 'PIL', 'jmespath', 'requests', 'fsspec'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3]).strip()
