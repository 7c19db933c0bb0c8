import os
import shlex

import pytest

from noisect.report.masking import Mask


@pytest.fixture(autouse=True)
def _no_secrets_at_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("postgres://me:%s@db/x", "p@ss"),
        ("redis://:%s@db", "a/b"),
        ("https://%s@forge/me.git", "abcdefghij0123456789"),
        ("https://host/?page=1&access_token=%s next", "x"),
        ("env PGPASSWORD=%s ./test", "test"),
        ("env PASS=%s ./test", "x"),
        ("export AWS_SECRET_ACCESS_KEY=%s; make", "a/b+c="),
        ("docker run --env=DB_PASS=%s image", "x"),
        ("./test --password %s --fast", "x"),
        ("./test --api-key='%s' --fast", "a b"),
        ("env 'DB_PASSWORD=%s' ./test", "a b;c"),
        (shlex.join(["sh", "-c", "TOKEN=%s ./test"]), "x"),
        (shlex.join(["sh", "-c", "TOKEN='%s' ./test"]), "a b"),
        ("curl -H 'Authorization: Bearer %s' -u me:%s host", "x"),
        ("{'authorization': 'Basic %s'}", "eA=="),
        ('{"clientSecret": "%s", "n": 1}', "a b"),
        ("X-Api-Key: %s", "abc123"),
        ("-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----", "ab\ncd"),
    ],
)
def test_a_secret_is_known_by_the_text_around_it(form, secret, tmp_path):
    assert Mask(tmp_path).text(form.replace("%s", secret)) == form.replace("%s", "***")


@pytest.mark.parametrize(
    "text",
    [
        "--- PASS: TestLogin (0.1s) pass=1200 key=name max_tokens=4096",
        "tests/test_auth.py::test_token FAILED, bad password: too short",
        "assert token == 'abc'",
        "ssh://git@forge:22/me http://localhost:8080/@me",
        "./test --no-password host --token --fast --token-file secrets.txt",
        "USE_AUTH=true API_TOKEN=$API_TOKEN",
    ],
)
def test_other_text_is_kept(text, tmp_path):
    assert Mask(tmp_path).text(text) == text


def test_short_and_common_values_are_not_looked_for(tmp_path, monkeypatch):
    values = ["1", "test", "postgres", "failed", "123456", str(tmp_path)]
    for number, value in enumerate(values):
        monkeypatch.setenv(f"API_TOKEN_{number}", value)
    monkeypatch.setenv("DATABASE_URL", "pg://me:hunter2@db")
    monkeypatch.setenv("OLDPWD", "elsewhere-1")
    text = " ".join([*values, "elsewhere-1"])
    assert Mask(tmp_path).text(f"{text} hunter2") == f"{text} ***"


def test_dotenv_files_are_read_up_to_the_root_and_encodings_are_found(tmp_path, monkeypatch):
    for folder in (".git", "app/.env"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".env.local").write_text('A_KEY = one/1&1 # mine\r\nB_KEY="line-one\nline-two"')
    (tmp_path / ".env.example").write_text("A_KEY=fill-me-in")
    monkeypatch.chdir("app")
    assert (
        Mask(tmp_path).text("one/1&1 one%2F1%261 line-two fill-me-in") == "*** *** *** fill-me-in"
    )
