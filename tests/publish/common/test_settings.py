"""Reading course.toml."""

import pytest

from publish import BuildError
from publish.common.settings import Settings, read_settings


def test_read_settings_accepts_bom_and_any_spelling_of_label(tmp_path):
    path = tmp_path / "course.toml"
    assert read_settings(path) == Settings()
    text = 'name = "Économétrie"\r\nlessons = [0, "08", "10", "05-the-hat-matrix.ipynb", "a"]\r\n'
    path.write_text(text, encoding="utf-8-sig")
    assert read_settings(path) == Settings("Économétrie", lessons=("0", "8", "10", "5", "A"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name = STAT 201", "not valid TOML"),
        ('teacher = "A"', "unknown key 'teacher'"),
        ("name = 201", "name must be text"),
        ('lessons = "1-5"', "lessons must be a list"),
        ('lessons = ["1-5"]', "lessons has '1-5'"),
        ('repository = "git@example.org:a/b"', "repository must be an https:// URL"),
        ('jupyterhub = "https://example.org"', "jupyterhub requires repository"),
    ],
)
def test_read_settings_error_names_key(tmp_path, text, message):
    (tmp_path / "course.toml").write_text(text)
    with pytest.raises(BuildError, match=message):
        read_settings(tmp_path / "course.toml")
