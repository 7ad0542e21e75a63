"""The sentence table that a study rests on, and the rates that are made from it."""
