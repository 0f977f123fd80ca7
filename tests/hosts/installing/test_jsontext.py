import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.errors import ParseError
from handrail.hosts.installing import jsontext


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "k": [\n    1\n  ]\n}'),
        ('{"a": 0}', '{"a": 0, "k": [1]}'),
        ('{\n\t"a": 0\n}\n', '{\n\t"a": 0,\n\t"k": [\n\t\t1\n\t]\n}\n'),
        ('{\r\n    "a": 0\r\n}', '{\r\n    "a": 0,\r\n    "k": [\r\n        1\r\n    ]\r\n}'),
        ('{\n "a": 0 // why, "so" }\n}', '{\n "a": 0, // why, "so" }\n "k": [\n  1\n ]\n}'),
        ("{\n  // none yet\n}", '{\n  // none yet\n  "k": [\n    1\n  ]\n}'),
        ('/* { */ {"a": "http://x/*"}', '/* { */ {"a": "http://x/*", "k": [1]}'),
    ],
)
def test_a_new_member_takes_the_files_own_layout_and_leaves_no_trace(before, after):
    assert jsontext.append(before, ["k"], 1) == after
    assert jsontext.drop(after, ["k"]) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "k": 1,\n  "a": 0\n}', '{\n  "a": 0\n}'),
        ('{"a": 0, // note\n "k": 1}', '{"a": 0 // note\n }'),
        ('{"a": 0, /* , */ "k": 1 /* , */, "b": 2}', '{"a": 0, /* , */  /* , */ "b": 2}'),
        ('{"a": 0}', '{"a": 0}'),
        ("", ""),
    ],
)
def test_dropping_a_member_keeps_every_comment(before, after):
    assert jsontext.drop(before, ["k"]) == after


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"a": 1,\n}', "line [23]"), ("[]", "not a JSON object"), ('{"a": []}', '"a" is not an object'),
     ('{"a": {"b": 1}}', '"a.b" is not a list')],
)  # fmt: skip
def test_text_that_cannot_take_the_edit_names_the_cause(text, cause):
    with pytest.raises(ParseError, match=cause):
        jsontext.append(text, ["a", "b"], 1)


names = st.text('ab"\\/*,{ 中', max_size=3)
values = st.recursive(
    st.none() | st.integers() | names, lambda inner: st.lists(inner) | st.dictionaries(names, inner), max_leaves=5
)


@given(st.dictionaries(names, values), names, values, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_editing_the_text_agrees_with_editing_the_data(data, key, value, indent, commented):
    text = json.dumps(data, indent=indent).replace("\n", ' // "], \n' if commented else "\n")
    assert jsontext.load(jsontext.put(text, [key], value)) == data | {key: value}
    assert jsontext.load(jsontext.drop(text, [key])) == {name: data[name] for name in data if name != key}
