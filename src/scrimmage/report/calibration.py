"""What `calibrate` prints."""

from scrimmage.analysis.calibration.calibrate import RELIABLE, TENTATIVE, Agreement, Aspect, Calibration, Figure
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
    _print_baselines(aspects)
    lines += [_against_baseline(a, p) for a in aspects for p in a.pairs if _is_judged(p, calibration)]
    if len(calibration.raters) > 2:
        lines += [f"Alpha of all the raters on {aspect.name}: {_shown(aspect.alpha)}." for aspect in aspects]
    lines += [formatting.judging(judge, "items") for judge in calibration.judges]
    verdicts = f"Reliable: alpha is surely {RELIABLE} or more. Tentative: surely {TENTATIVE} or more. "
    verdicts += "Unreliable: surely less."
    advice = verdicts if len(calibration.raters) > 1 else "To set a judge beside these, add --judge-model M."
    print(formatting.printable("\n".join([*lines, f"In brackets: 95% intervals. {advice}"])))


def _print_baselines(aspects: list[Aspect]) -> None:
    rows = [
        [f"{aspect.name}: " * (len(aspects) > 1) + f"{each.rater} and {each.name}", each.items, _shown(each.exact)]
        for aspect in aspects
        for each in aspect.baselines
    ]
    if rows:
        print_table(["Blind baselines, which read nothing", "items", NAMES["exact"]], rows)


def _is_judged(pair: Agreement, calibration: Calibration) -> bool:
    """With many raters in a file, a sentence for each two would bury the rest."""
    is_asked = any(judge.model == pair.b for judge in calibration.judges)
    return pair.over_baseline is not None and (is_asked or len(calibration.raters) == 2)


def _against_baseline(aspect: Aspect, pair: Agreement) -> str:
    lead = pair.over_baseline
    assert lead
    relation = "beats" if (lead.low or 0) > 0 else "does worse than" if (lead.high or 0) < 0 else "is not shown to beat"
    return f"On {pair.a}'s {aspect.name}, {pair.b} {relation} {pair.baseline}: a lead of {_shown(lead)}."


def _shown(figure: Figure) -> str:
    if figure.value is None:
        return "undefined"
    return f"{figure.value:z.2f}" + ("" if figure.low is None else f" ({figure.low:z.2f} to {figure.high:z.2f})")
