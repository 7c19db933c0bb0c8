from noisect.probes.readers.readings import Reading


def trial_of(runner, argv, **where):
    """Run a command as a test that passes or fails."""
    return Reading().trial(runner.execute(argv, **where))


def commit_of(record):
    return record.key[0] if isinstance(record.key, list) else record.key
