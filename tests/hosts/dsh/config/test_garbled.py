import pytest

from handrail.hosts.dsh.config.garbled import find_garbled


@pytest.mark.parametrize(
    "text",
    [
        "涓涓细流 涓滴 璇玑",
        "升级前的配置，请勿删除。每轮最多修改十二个文件！",
        "繁體中文的設定檔，請勿刪除",
        "設定ファイルを変更しないでください",
        "설정 파일",
        "Größe, déjà vu, São Paulo, “quoted” — Ñandú, À la carte",
        "Не удалять 🙂",
    ],
)
def test_sound_text_is_not_garbled(text):
    assert list(find_garbled(text)) == []


@pytest.mark.parametrize(
    ("original", "read_as"),
    [
        ("你好世界", "gbk"),
        ("中文配置", "gbk"),
        ("请勿删除这个文件", "gb18030"),
        ("a — b", "gbk"),
        ("café", "cp1252"),
        ("it’s", "cp1252"),
        ("中文", "latin-1"),
    ],
)
def test_utf8_that_was_read_in_another_encoding_is_found(original, read_as):
    garble = next(find_garbled("name: " + original.encode().decode(read_as, "replace")))
    assert garble.offset >= len("name: ")


@pytest.mark.parametrize("text", ["a\ufffdb", "锟斤拷锟斤拷"])
def test_lost_characters_are_found(text):
    assert [garble.cause for garble in find_garbled(text)] == ["characters were lost in a conversion"]
