from scrimmage.cli import options


def report(
    folder: options.Folder,
    margin: options.Margin = None,
    max_task_cost: options.MaxTaskCost = None,
    max_task_seconds: options.MaxTaskSeconds = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a folder's results again, and rewrite its report.html."""
    from scrimmage.analysis.comparison import read_comparison
    from scrimmage.harness.store import Store
    from scrimmage.report.html import write_report
    from scrimmage.report.terminal import print_comparison

    with Store(folder) as store:
        comparison = read_comparison(
            store, margin=margin, max_task_cost=max_task_cost, max_task_seconds=max_task_seconds
        )
    write_report(comparison)
    if as_json:
        options.print_json(comparison.to_json())
    else:
        if comparison.unfinished:
            comparison.notes.append(comparison.unfinished)
        print_comparison(comparison)
