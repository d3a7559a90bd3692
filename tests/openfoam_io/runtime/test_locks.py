from concurrent.futures import ThreadPoolExecutor

from openfoam_io.runtime.locks import locked


def count_under_lock(folder):
    for _ in range(150):
        with locked(folder):
            count = int((folder / "count").read_text())
            (folder / "count").write_text(str(count + 1))


def test_a_lock_excludes_others_although_its_file_comes_and_goes(tmp_path):
    (tmp_path / "count").write_text("0")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_under_lock, [tmp_path] * 4))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"count": "600"}
