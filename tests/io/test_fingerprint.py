from vtspot.io.fingerprint import compute_fingerprint, has_content


def test_each_frame_file_counts(tmp_path):
    for index in range(20):
        (tmp_path / f"{index:02}.bmp").write_bytes(b"a")
    fingerprint = compute_fingerprint(tmp_path)
    assert has_content(tmp_path, fingerprint)
    (tmp_path / "01.bmp").write_bytes(b"b")
    assert fingerprint.startswith(compute_fingerprint(tmp_path, sampled=True))
    assert not has_content(tmp_path, fingerprint)
