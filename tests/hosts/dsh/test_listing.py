import json

import pytest

from handrail.hosts.dsh import listing
from handrail.hosts.dsh.config.documents import read_patch

MODULE = "file:///home/a%20b/index.js"
ROW = {"insert": [{"id": "handrail", "name": MODULE}]}
THEIRS = {"id": "tools", "config": {"mode": "ptc"}}


@pytest.mark.parametrize(
    ("patch", "others"),
    [
        ("[]\n", []),
        ("# mine\n[]\n# also mine\n", []),
        ("# mine\r\n[]\r\n", []),
        ("--- []\n", []),
        ("[{id: tools, config: {mode: ptc}}]", [THEIRS]),
        ("# 我的\n- id: tools  # why\n  config:\n    mode: ptc", [THEIRS]),
        ("  - id: tools\r\n    config: {mode: ptc}\r\n", [THEIRS]),
        ("---\n-\n  id: tools\n  config: {mode: ptc}\n...\n", [THEIRS]),
    ],
)
def test_the_home_row_goes_in_once_and_comes_out_leaving_the_text_as_it_was(box, patch, others):
    added = listing.with_home_row(patch, MODULE)
    assert read_patch(str(box.write("patch.yml", added))) == [ROW, *others]
    assert listing.with_home_row(added, MODULE) == added
    assert listing.without_home_row(added) == patch


@pytest.mark.parametrize("patch", ["", "# only a comment"])
def test_taking_the_only_row_out_leaves_a_patch_that_dsh_can_start_with(box, patch):
    left = listing.without_home_row(listing.with_home_row(patch, MODULE))
    assert read_patch(str(box.write("patch.yml", left))) == []


def test_a_row_that_was_reformatted_or_has_moved_is_replaced(box):
    patch = "- insert:\n    - id: handrail\n      name: file:///old.js\n# mine\n- id: tools\n  config: {mode: ptc}\n"
    added = listing.with_home_row(patch, MODULE)
    assert read_patch(str(box.write("patch.yml", added))) == [ROW, THEIRS]
    assert "# mine" in added


@pytest.mark.parametrize(("still_installed", "after"), [(True, ["base", "@suagr_xl/dsh-safety"]), (False, ["base"])])
def test_a_javascript_plugin_makes_way_and_comes_back_if_it_is_still_there(still_installed, after):
    dependencies = {"@suagr_xl/dsh-safety": "0.2.1"} if still_installed else {}
    manifest = {"dependencies": dependencies, "dsh": {"profile": {"bundles": ["base", "@suagr_xl/dsh-safety"]}}}
    added = listing.with_bundle(json.dumps(manifest))
    assert json.loads(added)["dsh"]["profile"]["bundles"] == ["base", "dsh-handrail"]
    assert json.loads(listing.without_bundle(added)) == manifest | {"dsh": {"profile": {"bundles": after}}}
