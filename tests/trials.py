from noisect.probes.readers.readings import Reading


def trial_of(runner, argv, **where):
    """Run a command as a test that passes or fails."""
    return Reading().trial(runner.execute(argv, **where))
