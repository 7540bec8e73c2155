"""Chat logs: the messages of any provider, and the requests that hold them."""
