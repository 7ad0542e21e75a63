from debatewatch.desk.decisions import Edits, Seen, act
from debatewatch.desk.flags import flag_at


def review(database, seq, action, editor="", debate="d", **edits):
    """Looks at the flag that holds this sentence, and acts on it."""
    return act(database, Seen.of(flag_at(database, debate, seq)), action, Edits(**edits), editor)
