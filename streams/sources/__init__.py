"""Where speech comes from. A source is a function that writes to a `Feed` until it ends."""
