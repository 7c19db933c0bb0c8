"""Test folders: private copies of the checkout, each at a commit of its own. See docs/git.md."""
