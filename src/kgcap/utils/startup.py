"""Shortening the start and the end of a process that is kgcap's own. A user's program is left as it is."""

import atexit
import gc

FULL_COLLECTION_AFTER = 1000  # young ones; Python's own number is 10


def collect_less() -> None:
    """The libraries make a million objects that last, which the collector would search again and again."""
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_AFTER)
    atexit.register(gc.freeze)
