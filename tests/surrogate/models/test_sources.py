from surrogate.models import sources


def test_cases_on_another_disk_are_found_from_the_new_case(tmp_path):
    (tmp_path / "runs/train/a").mkdir(parents=True)
    record = {"sources": {str(tmp_path / "runs/train" / name): [1.0] for name in "ab"}}
    stored = sources.for_file(record, "/another-disk/m.model")
    assert list(stored["sources"]) == ["train/a", "train/b"]
    assert tmp_path / "runs/train/a" in sources.places("train/a", tmp_path / "runs/unseen/c")
