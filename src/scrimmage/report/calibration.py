"""What `calibrate` prints."""

from scrimmage.analysis.calibration.calibrate import RELIABLE, TENTATIVE, Calibration, Figure
from scrimmage.report import formatting
from scrimmage.report.terminal import print_table

NAMES = {
    "exact": "same label",
    "kappa": "Cohen's kappa",
    "linear_kappa": "weighted kappa, linear",
    "quadratic_kappa": "weighted kappa, quadratic",
    "spearman": "Spearman's rank correlation",
    "alpha": "Krippendorff's alpha",
}


def print_calibration(calibration: Calibration) -> None:
    print()
    aspects, lines = calibration.aspects, []
    if all(aspect.level == "nominal" for aspect in aspects):
        rows = [
            [f"{a.name}: " * (len(aspects) > 1) + f"{p.a} and {p.b}", p.items, *map(_shown, figures), p.verdict]
            for a in aspects
            for p in a.pairs
            for figures in [(p.exact, p.kappa, p.alpha)]
        ]
        print_table(["", "items", NAMES["exact"], NAMES["kappa"], NAMES["alpha"], ""], rows, left=(0, 5))
    else:
        for aspect, pair in ((each, pair) for each in aspects for pair in each.pairs):
            shown = [[title, _shown(figure)] for key, title in NAMES.items() if (figure := getattr(pair, key))]
            heading = f"{pair.a} and {pair.b}: {aspect.name} ({aspect.level})"
            print_table([heading, f"{pair.items:,} items"], [*shown, ["verdict", pair.verdict]])
    if len(calibration.raters) > 2:
        lines += [f"Alpha of all the raters on {aspect.name}: {_shown(aspect.alpha)}." for aspect in aspects]
    lines += [formatting.judging(judge, "items") for judge in calibration.judges]
    lines.append(
        f"In brackets: 95% intervals. Reliable: alpha is surely {RELIABLE} or more. Tentative: surely {TENTATIVE} or "
        "more. Unreliable: surely less."
    )
    print(formatting.printable("\n".join(lines)))


def _shown(figure: Figure) -> str:
    if figure.value is None:
        return "undefined"
    return f"{figure.value:z.2f}" + ("" if figure.low is None else f" ({figure.low:z.2f} to {figure.high:z.2f})")
