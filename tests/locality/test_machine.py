import pytest

from polyloop import InputError
from polyloop.locality.machine import Cache, Machine, load

TEXT = 'line_bytes = 64\nvector_bytes = 32\n[[cache]]\nname = "L1"\nbytes = 32768\nways = 8\n'


@pytest.mark.parametrize("content", [TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_description_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "m.toml").write_bytes(content)
    assert load(tmp_path / "m.toml") == Machine(64, 32, (Cache("L1", 32768, 8),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("= 64", "= 48"), "line_bytes is 48, but must be a power of two"),
        (TEXT.replace("ways = 8", "ways = 0"), "not a positive multiple of 0 ways"),
        (TEXT.replace("32768", '"32K"'), r"cache\[0\].bytes: Expected `int`"),
        (TEXT.replace("32768", str(1 << 50)), "over the limit"),
        ("tlb_entrys = 4\n" + TEXT, "'tlb_entrys'; the nearest is 'tlb_entries'"),
        (TEXT + '[[cache]]\nname = "L2"\nbytes = 512\nways = 8', "from the smallest"),
        ("line_bytes = 64\nvector_bytes = 32", "missing required field `cache`"),
        ("line_bytes 64", "line 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(InputError, match=f"m.toml: .*{message}"):
        load(tmp_path / "m.toml")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.toml: cannot read"):
        load(tmp_path / "none.toml")
