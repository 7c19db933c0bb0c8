"""The layout that every picture shares."""

from matplotlib.figure import Figure


def panels(rows, columns, *, width=9, height=3.2, **options):
    """A figure whose rows are each `height` inches, and its axes as a flat array."""
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()
