"""Arguments in, exit code out; a file a command."""
