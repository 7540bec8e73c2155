from scrimmage.cli import options
from scrimmage.util.text import printable


def report(folder: options.Folder, margin: options.Margin = None, as_json: options.AsJson = False) -> None:
    """Show a folder's results again, and rewrite its report.html."""
    from scrimmage.analysis.comparison import read_comparison
    from scrimmage.harness.store import Store
    from scrimmage.report.html import write_report
    from scrimmage.report.terminal import print_comparison

    with Store(folder) as store:
        comparison = read_comparison(store, margin=margin)
    write_report(comparison)
    if as_json:
        options.print_json(comparison.to_json())
    else:
        print_comparison(comparison)
        if comparison.unfinished:
            print(printable(comparison.unfinished))
