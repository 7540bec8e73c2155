"""`scrimmage improve`: rewriting what a team is told, and testing the rewrite on held-out tasks."""
