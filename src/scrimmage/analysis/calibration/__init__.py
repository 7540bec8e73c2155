"""Can a judge be trusted? Its labels, set against people's or other judges'."""
