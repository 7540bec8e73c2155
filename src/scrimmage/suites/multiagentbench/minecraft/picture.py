"""The blueprint and what was built, as isometric SVG."""

import zlib
from collections.abc import Iterator
from html import escape

from scrimmage.suites.multiagentbench.minecraft.blueprint import ANY, Block, Blocks, Cell, hits
from scrimmage.suites.multiagentbench.minecraft.terrain import GROUND

WIDTH, MARGIN, LINE = 320, 8, 16
LARGEST_SCALE = 2.2
COLOURS = {
    "torch": "#f29a2e",
    "terracotta": "#a8613f",
    "farmland": "#6e4a2a",
    "glow": "#e8c46a",
    "black": "#3a3a40",
    "obsidian": "#45346b",
    "purpur": "#b184b5",
    "sand": "#dfcf94",
    "grass": "#72ad4f",
    "dirt": "#96693f",
    "gold": "#f2cc3d",
    "dark_oak": "#664624",
    "spruce": "#82613a",
    "oak": "#bd9759",
    "ladder": "#d9b26b",
    "mossy": "#7f9470",
    "stone": "#a0a0a0",
    "bone": "#ebe7d1",
    "snow": "#eef5f7",
    "white": "#f2f2f2",
    "nether": "#8a3f3f",
    "poppy": "#d9493b",
    "dandelion": "#f5dc45",
}
_OUTLINE = "M0-10L10-5V6L0 11-10 6V-5Z"
_DEFINITIONS = (
    f'<defs><g id="cube"><path d="{_OUTLINE}" stroke="#0006" stroke-width=".5"/>'
    '<path d="M-10-5L0 0V11L-10 6Z" fill="#0002"/><path d="M10-5L0 0V11L10 6Z" fill="#0004"/></g>'
    f'<path id="missing" d="{_OUTLINE}M-10-5L0 0 10-5M0 0V11" fill="none" stroke="#2563eb" stroke-width=".7" '
    'stroke-dasharray="1.5 1.5"/>'
    f'<path id="wrong" d="{_OUTLINE}" fill="#dc262655" stroke="#dc2626" stroke-width="1.2"/></defs>'
)
_MARKS = [('"#missing"', "missing"), ('"#wrong"', "wrong block or facing"), ('"#cube" opacity=".15"', "extra")]


def pictures(wanted: Blocks, built: Blocks) -> dict[str, str]:
    """By caption. Both are drawn in one frame, so that they can be compared."""
    cells = [*wanted, *built]
    xs, _, zs = ([cell[axis] for cell in cells] for axis in range(3))
    west, east, north, south = min(xs) - 1, max(xs) + 1, min(zs) - 1, max(zs) + 1
    corners = [_point((x, GROUND, z)) for x, z in ((west, north), (east, north), (east, south), (west, south))]
    points = [*corners, *map(_point, cells)]
    left, top = min(u for u, _ in points) - 11, min(v for _, v in points) - 11
    width, height = max(u for u, _ in points) + 11 - left, max(v for _, v in points) + 11 - top
    scale = min(WIDTH / width, WIDTH / height, LARGEST_SCALE)
    floor = f'<polygon points="{" ".join(f"{u},{v - 5}" for u, v in corners)}" fill="#e3ecd9"/>'
    frame = f"translate({(WIDTH - width * scale) / 2:.0f} {MARGIN}) scale({scale:.2f}) translate({-left} {-top})"

    def draw(blocks: Blocks, marks: list[tuple[str, str]]) -> str:
        names = sorted({block.name for block in blocks.values()})
        legend = [*((f'"#cube" fill="{_colour(name)}"', name) for name in names), *marks]
        legend_top = MARGIN + round(height * scale)
        entries = (
            f'<g transform="translate({2 * MARGIN + at % 2 * WIDTH // 2} {legend_top + at // 2 * LINE})">'
            f'<use href={use} transform="scale(.6)"/><text x="10" y="4">{escape(label)}</text></g>'
            for at, (use, label) in enumerate(legend)
        )
        down = legend_top + (len(legend) + 1) // 2 * LINE
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{down}" viewBox="0 0 {WIDTH} {down}" '
            f'font-family="sans-serif" font-size="10"><rect width="100%" height="100%" fill="#fff"/>{_DEFINITIONS}'
            f'<g transform="{frame}" font-size="6" text-anchor="middle">{floor}{"".join(_cubes(wanted, blocks))}</g>'
            f"{''.join(entries)}</svg>"
        )

    return {
        "Wanted": draw(wanted, []),
        f"Built: {len(hits(wanted, built))} of {len(wanted)} right": draw(built, _MARKS),
    }


def _cubes(wanted: Blocks, built: Blocks) -> Iterator[str]:
    for cell in sorted({*wanted, *built}, key=lambda cell: (sum(cell), cell)):  # The far ones first.
        u, v = _point(cell)
        at, block = f'x="{u}" y="{v}"', built.get(cell)
        if block is None:
            yield f'<use href="#missing" {at}/>'
        elif cell not in wanted:
            yield f'<use href="#cube" {at} fill="{_colour(block.name)}" opacity=".3"/>'
        else:
            yield f'<use href="#cube" {at} fill="{_colour(block.name)}"/>{_letter(block, u, v)}'
            yield "" if wanted[cell].is_met_by(block) else f'<use href="#wrong" {at}/>'


def _letter(block: Block, u: int, v: int) -> str:
    return "" if block.facing == ANY else f'<text x="{u}" y="{v - 3}">{escape(block.facing)}</text>'


def _point(cell: Cell) -> tuple[int, int]:
    """Seen from the south-east."""
    x, y, z = cell
    return 10 * (x - z), 5 * (x + z) - 11 * (y - GROUND)


def _colour(name: str) -> str:
    """Materials of one family differ a little in shade."""
    number = zlib.crc32(name.encode())
    base = next((colour for word, colour in COLOURS.items() if word in name), None)
    if base is None:
        return f"hsl({number % 360},40%,62%)"
    return "#" + "".join(f"{min(255, part * (84 + number % 29) // 100):02x}" for part in bytes.fromhex(base[1:]))
