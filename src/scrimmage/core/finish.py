"""Why a reply stopped: the values of `Reply.finish`. Any other value, such as `tool_calls`, is an ordinary ending."""

CUT = "length"
"""It reached a cap on tokens. Its text stands, and none of its calls runs."""
REFUSED = "refusal"
"""The model declined. Its text, if any, is the model's own words for that."""
FILTERED = "content_filter"
"""The provider's filter stopped it. Nothing of it is used."""
DISCARDED = "discarded"
"""It was billed, but it broke off or the provider says not to use it."""

FLAGS = {CUT: "reply_cut", REFUSED: "reply_refused", FILTERED: "reply_filtered", DISCARDED: "reply_discarded"}
"""The flag of an episode that holds such a reply, and the reason of a run that it ends."""
