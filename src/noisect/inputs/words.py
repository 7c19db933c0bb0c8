"""The words with which tables say that a run passed, failed or gave no result."""

from noisect.inputs.headings import plain_heading

PASS_HEADINGS = ["passed", "pass", "success", "succeeded", "ok"]
FAILURE_HEADINGS = ["failed", "fail", "failure", "error"]
EXIT_HEADINGS = ["exit code", "exit status", "exit", "return code"]

# These are spelled as `plain_heading` gives them.
PASSES = {*PASS_HEADINGS, "passing", "successful", "good", "green"}
TIMEOUTS = {"timeout", "timedout"}
FAILURES = {*FAILURE_HEADINGS, *TIMEOUTS, "failing", "errored", "bad", "red", "unstable"}
TRUTHS = dict.fromkeys(["true", "yes", "1", "1.0"], True)
TRUTHS |= dict.fromkeys(["false", "no", "0", "0.0"], False)
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "nodata", "skip", "skipped"}
_BLANKS |= {"cancelled", "canceled", "aborted", "pending", "queued", "running", "inprogress"}
# GitHub's, GitLab's and Jenkins's, for a run whose tests did not start or were not judged.
_BLANKS |= {"neutral", "stale", "startupfailure", "actionrequired", "requested", "waiting"}
_BLANKS |= {"created", "manual", "scheduled", "preparing", "waitingforresource", "notbuilt"}


def is_blank(cell: str) -> bool:
    return plain_heading(cell) in _BLANKS


def is_outcome(cell: str) -> bool:
    word = plain_heading(cell)
    return word in PASSES or word in FAILURES or word in TRUTHS
