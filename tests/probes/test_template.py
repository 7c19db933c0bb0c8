import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from noisect.errors import InputError
from noisect.probes.template import Template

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


def test_arguments():
    template = Template(["run", "{}", "--at={}", "{{}}", "%{time}"])
    assert template.fill("a {} b") == ["run", "a {} b", "--at=a {} b", "{}", "%{time}"]
    assert template.fill(-2.5) == ["run", "-2.5", "--at=-2.5", "{}", "%{time}"]
    assert template.fill(["a", "b c"]) == ["run", "a", "b c", "--at=a", "--at=b c", "{}", "%{time}"]
    assert template.fill([]) == ["run", "{}", "%{time}"]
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


@pytest.mark.parametrize(
    "argv",
    [
        ["sh", "-c", "eval echo {}"],
        ["sh", "-c", "ssh gate 'cat {}'"],
        ["sh", "-c", "echo $(( {} ))"],
        ["sh", "-c", "python -c 'print(\"{}\")'"],
        ["ssh", "gate", "sh", "-c", "'cat {}'"],
        ["python", "-c", "print('{}')"],
    ],
)
def test_only_plain_names_go_where_they_are_parsed_again(argv):
    assert Template(argv).fill("web-1") == [word.replace("{}", "web-1") for word in argv]
    with pytest.raises(InputError, match="read as code"):
        Template(argv).fill("a; b")


def test_a_name_must_not_become_an_option():
    for template in (Template(["ssh", "{}", "true"]), Template.shell("cat '{}'")):
        with pytest.raises(InputError, match="dash"):
            template.check(["a", "-v"])
        template.check(["-v"], options=True)
    for argv in (["cat", "--", "{}"], ["cat", "./{}"], ["sh", "-c", "cat -- {}"]):
        Template(argv).check(["-v"])
