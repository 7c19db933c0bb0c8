"""`noisect locate`: where is this patch in this image?"""

import sys
from dataclasses import replace
from pathlib import Path

import click


def _quality(text: str) -> float:
    try:
        quality = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        quality = -1
    if not 0 <= quality <= 1:
        raise click.BadParameter(f"{text!r} is not a quality from 0 to 1, such as 0.9 or 90%.")
    return quality


@click.command(short_help="Find where a patch lies in an image.")
@click.argument("image", type=click.Path(path_type=Path))
@click.argument("template", type=click.Path(path_type=Path))
@click.option("--all", "find_all", is_flag=True, help="List every match, without overlaps.")
@click.option(
    "--threshold",
    type=_quality,
    metavar="QUALITY",
    help="The least quality that counts as a match, from 0 to 1 (identical).  [default: 0.75]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write IMAGE with the matches marked, as .png, .jpg or .tif.",
)
@click.option("--json", is_flag=True, help="Print the result as one JSON object.")
def locate(
    image: Path,
    template: Path,
    find_all: bool,
    threshold: float | None,
    out: Path | None,
    json: bool,
) -> None:
    """Find where TEMPLATE differs least from IMAGE, and say whether that is a match.

    Positions are those of the template's top left pixel, counted from 0. The template's
    transparent pixels are left out of the comparison.

    \b
    Example:
      noisect locate screen.png button.png --out marked.png
    """
    from noisect.display.text import printable
    from noisect.inputs.images import read_image
    from noisect.report.locate import in_json, positions, words
    from noisect.report.marking import check_destination, write_marked
    from noisect.searches.base import Verdict
    from noisect.vision.locate import locate as search
    from noisect.workflows.options import EXIT_CODES

    if out:
        check_destination(out, [image, template])
    patch, pixels = read_image(template), read_image(image)
    # One search is over before Numba would have loaded.
    result = search(pixels, patch, threshold=threshold, find_all=find_all, compiled=False)
    if find_all and result.verdict == Verdict.AMBIGUOUS:  # several is what was asked for
        result = replace(result, verdict=Verdict.FOUND, culprit=result.best, candidates=[])
    if out:
        write_marked(out, pixels, positions(result), result.size)
    click.echo(in_json(result, out) if json else printable(words(result, find_all, out)))
    sys.exit(EXIT_CODES[result.verdict])
