import shlex
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from noisect.errors import InputError
from noisect.probes.process.template import Template

SCRIPTS = [
    "printf %s {}",
    "printf %s '{}'",
    'printf %s "{}"',
    'printf %s "$(printf %s {})"',
    """printf %s "$( (true); printf %s "{}")" """,
    "# it's a comment on {}\nprintf %s {}",
    """: \\' "'" '"'; printf %s {}""",
]


def printed(argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("shell", [["sh", "-c"], ["env", "bash", "-o", "pipefail", "-ec"]])
@settings(max_examples=15, deadline=None)
@given(name=st.text("a '\"$`\\(){};*#é", min_size=1, max_size=8))
@example(name="a  b'; echo c; '\"$(echo d)`echo e` * {}")
def test_a_shell_gets_the_name_as_text(shell, name):
    argv = Template([*shell, "\n".join(SCRIPTS)]).fill(name)
    assert printed(argv) == name * len(SCRIPTS)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.text("x ", max_size=2), st.sampled_from(["", "\\ ", "\\\n", "'y'", ";"]))
@example("x", "\\\n")
@example("x", "\\ ")
@example("x", ";")
def test_a_comment_is_what_the_shell_takes_for_one(shell, words, joint):
    template = Template([shell, "-c", f"printf %s {words}{joint}#{{}}\nprintf %s {{}}"])
    expected = printed(template.fill("plain")).replace("plain", "a 'b")
    assert printed(template.fill("a 'b")) == expected


def test_arguments():
    template = Template(["./run", "{}", "--at={}", "{{}}", "%{time}"])
    assert template.fill("a {} b") == ["./run", "a {} b", "--at=a {} b", "{}", "%{time}"]
    assert template.fill(-2.5) == ["./run", "-2.5", "--at=-2.5", "{}", "%{time}"]
    assert template.fill(["a", "b c"]) == [
        "./run",
        "a",
        "b c",
        "--at=a",
        "--at=b c",
        "{}",
        "%{time}",
    ]
    assert template.fill([]) == ["./run", "{}", "%{time}"]
    assert not Template(["echo", "{{}}"]).has_hole


@pytest.mark.parametrize("hole", ["{}", '"{}"', "'{}'"])
def test_a_list_in_a_script_is_one_argument_each(hole):
    argv = Template.shell(f"printf '<%s>' {hole}").fill(["a b", "it's", "*"])
    assert printed(argv) == "<a b><it's><*>"


def test_what_ssh_hands_to_the_remote_shell_stays_text():
    argv = Template(["ssh", "-p", "22", "gate", "printf", "%s", "{}"]).fill("a; echo b")
    assert argv[:4] == ["ssh", "-p", "22", "gate"]
    assert printed(["sh", "-c", " ".join(argv[4:])]) == "a; echo b"
    assert Template(["ssh", "{}", "./probe"]).fill("[::1]") == ["ssh", "[::1]", "./probe"]


MIGHT_RUN_IT = r"""
python -c {}
python -uc 'print("{}")'
python -c x={}
python -cx={}
python -m timeit {}
python {}
sh -c {}
sh -c 'sh -c {}'
sh -c 'sh -c x={}'
perl -le 'print "{}"'
perl -ne print {}
node -p {}
node -r ./setup.js -p {}
awk {}
awk /{}/
/usr/bin/env -C /tmp awk {}
sed s/a/{}/
/bin/sed {}
sqlite3 db {}
psql -c 'select {}'
never-heard-of-it {}
never-heard-of-it --run={}
./interpreter -e {}
./interpreter --eval={}
./interpreter 'print("{}")'
go test -exec={}
env -S X={}
env BASH_ENV={} ./x
watch cat {}
watch sh -c 'cat {}'
xargs -I % sh -c './x {}'
docker exec box sh -c 'cat {}'
ssh gate sh -c "'cat {}'"
ssh gate awk {}
ssh -o ProxyCommand={} gate true
ssh {} ./probe
sh -c 'eval echo {}'
sh -c 'ssh gate "cat {}"'
sh -c './x; sed "s/a/{}/" f'
sh -c './x 2>&1 && sqlite3 db "select {}"'
sh -c '(sqlite3 db {})'
sh -c '> ./log eval {}'
sh -c 'echo {} | sh'
sh -c 'echo {} | sqlite3'
sh -c 'echo {} > f; . f'
sh -c '$(echo {})'
sh -c 'python -c "$(echo {})"'
sh -c 'x={}; eval "$x"'
sh -c 'x={}; sh -c "$x"'
sh -c 'for x in {}; do awk "$x"; done'
sh -c 'echo $(( {} ))'
sh -c 'echo ${x:{}}'
bash -c 'let x={}'
bash -c 'declare -i x={}'
bash -c '[[ {} -eq 1 ]]'
"""
KEEPS_IT = r"""
pytest {}
pytest -q -x {}
uv run --locked python -m pytest {}
tox -- {}
./check --plugin={} dir/{}.txt
./check --host {} --config={}
timeout 5s env A=1 python -u check.py {}
bash -e check.sh {}
python -c 'import sys; print(sys.argv)' {}
curl -fsSo /dev/null -w '%{speed_download}' 'https://mirror/{}?a=1&b=2'
env NAME={} awk 'BEGIN { print ENVIRON["NAME"] }'
grep -e '^{}$' list
sh -c './x "$@"' sh {}
sh -c 'pip install numpy=={} && make'
sh -c 'cd build && make && ./x {} 2>&1 | awk "{print \$2}"'
sh -c 'if [ "$(cat {})" = 1 ]; then echo {} > seen; fi'
sh -c 'for x in {}; do ./x "$x" || exit 1; done'
ssh gate ./probe {}
"""


@pytest.mark.parametrize("command", MIGHT_RUN_IT.strip().splitlines())
def test_only_plain_names_go_where_they_might_run(command):
    argv = shlex.split(command)
    assert Template(argv).fill("web-1") == [word.replace("{}", "web-1") for word in argv]
    with pytest.raises(InputError, match="read as code"):
        Template(argv).check(["web-1", "a; b"])


@pytest.mark.parametrize("command", KEEPS_IT.strip().splitlines())
def test_any_name_goes_where_it_is_data(command):
    name = """test_a.py::test[a b-f("$x"); c]"""
    assert any(name in word for word in Template(shlex.split(command)).fill(name))


def test_the_ways_that_a_refusal_gives_keep_the_name(tmp_path):
    name, script = '" + str(1 / 0) + "', tmp_path / "my-script"
    script.write_text('#!/bin/sh\nprintf %s "$1"')
    script.chmod(0o700)
    show = [sys.executable, "-c", "import os; print(end=os.environ['NAME'])"]
    for argv in ([str(script), "{}"], ["env", "NAME={}", *show]):
        assert printed(Template(argv).fill(name)) == name


def test_any_program_may_be_given_a_file_with_a_mild_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a b.py", "a; b.py"):
        (tmp_path / name).touch()
    Template(["never-heard-of-it", "{}"]).check(["a b.py", "a b.py::test[c d]"])
    Template.shell("never-heard-of-it --in=./{}.py").check(["a b"])
    for command, name in [("x {}", "a; b.py"), ("x {}", "a c.py"), ("x -c {}", "a b.py")]:
        with pytest.raises(InputError, match="read as code"):
            Template(command.split()).check([name])


@pytest.mark.parametrize("command", ["bash -c 'test -v {}'", "bash -c 'echo $(($1))' bash {}"])
def test_a_shell_gets_no_subscript_that_it_would_run(command):
    with pytest.raises(InputError, match="read as code"):
        Template(shlex.split(command)).check(["a[$(echo 1)]"])


def test_our_own_path_may_go_anywhere():
    argv = Template.shell("awk 'BEGIN { printf ARGV[1] }' {}").fill("my state/a", trusted=True)
    assert printed(argv) == "my state/a"


def test_a_name_must_not_become_an_option():
    for template in (Template(["ssh", "{}", "true"]), Template.shell("cat '{}'")):
        with pytest.raises(InputError, match="dash"):
            template.check(["a", "-v"])
        template.check(["-v"], options=True)
    for argv in (["cat", "--", "{}"], ["cat", "./{}"], ["sh", "-c", "cat -- {}"]):
        Template(argv).check(["-v"])
