"""An experiment: from its settings to a finished comparison."""
