import os

import pytest

from handrail import paths

COMPOSED, DECOMPOSED = "Caf\u00e9", "cafe\u0301"


@pytest.mark.parametrize("is_macos", [True, False])
def test_on_macos_alone_an_accent_is_the_same_composed_or_not(monkeypatch, is_macos):
    monkeypatch.setattr(paths, "IGNORES_CASE", True)
    monkeypatch.setattr(paths, "IGNORES_NORMALIZATION", is_macos)
    assert paths.within(os.path.join(os.sep, COMPOSED, "a"), os.path.join(os.sep, DECOMPOSED)) == is_macos
