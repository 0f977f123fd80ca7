import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail import log
from handrail.secrets import redacted
from handrail.store import journal

SECRET = "s3cr3tV4lue" + "x" * 25


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY={} ./deploy",
        "export GITHUB_TOKEN='{}'",
        "PGPASSWORD={} psql",
        "AWS_SECRET_ACCESS_KEY={} aws s3 ls",
        'curl -H "Authorization: Bearer {}" https://example.com',
        'curl -H "X-Api-Key: {}" https://example.com',
        "curl -u dev:{} https://example.com",
        "psql postgres://dev:{}@db/shop",
        "mysql -u root -p{} shop",
        "gh auth login --token {}",
        """echo '{{"password": "{}"}}' > a.json""",
        "git clone https://ghp_{}@example.com/a.git",
        "echo sk-ant-{}",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
def test_a_token_is_hidden(text):
    assert SECRET not in redacted(text.format(SECRET))


@pytest.mark.parametrize(
    "text", ["git commit -m 'Fix the tokenizer'", "mkdir -p a/b", "cat /etc/passwd", "rm secrets.py"]
)
def test_an_ordinary_command_stays_as_it_is(text):
    assert redacted(text) == text


@given(
    st.lists(st.sampled_from(["TOKEN=", "'", '"', " ", "a", "://u:", "@", "Bearer ", "\n", "--password "])).map("".join)
)
def test_a_token_is_hidden_whatever_follows_it(rest):
    assert SECRET not in redacted(f"TOKEN={SECRET} {rest}")


def test_the_log_holds_no_token_and_stays_small(box, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 1000)
    log.log_to(str(box.tmp))
    for _ in range(100):
        with log.tolerating(ValueError, doing="a test"):
            raise ValueError(f"TOKEN={SECRET}")
    texts = [path.read_text() for path in box.tmp.iterdir()]
    assert len(texts) <= 2 and all(
        "a test failed" in text and SECRET not in text and len(text) < 1200 for text in texts
    )


@pytest.mark.parametrize("field", ["target", "reason"])
def test_the_journal_keeps_no_token(store, field):
    journal.add(store, "guard-block", **{field: f"API_KEY={SECRET} ./deploy"})
    (entry,) = journal.tail(store, 1)
    assert (SECRET in getattr(entry, field), "./deploy" in getattr(entry, field)) == (False, True)
