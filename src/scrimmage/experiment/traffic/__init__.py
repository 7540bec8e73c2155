"""From logged conversations to tasks, for `scrimmage task`."""
