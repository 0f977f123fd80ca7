"""Which commits are a conversation's own."""

from __future__ import annotations

import time

from handrail.model import DroppedRef
from handrail.store.database import Store


def are_own(store: Store, conversation: int, ref: DroppedRef) -> bool:
    """Tell whether each commit that is lost with a branch was authored during one of the conversation's calls.

    What the person commits between calls is theirs, and so is a commit of theirs that the agent has amended or rebased.
    """
    query = """
        SELECT opened, closed FROM calls JOIN turns ON calls.turn = turns.id WHERE conversation = ? AND writes
    """
    calls = [(opened, closed or time.time()) for opened, closed in store.rows(query, conversation)] if ref.made else []
    return bool(calls) and all(any(start <= moment <= end for start, end in calls) for moment in ref.made)
