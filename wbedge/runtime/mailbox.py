"""Handing frames from one thread to the next, one at a time."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from threading import Condition, Thread
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_POLL_S = 0.05
_PATIENCE_S = 0.7


def never() -> bool:
    return False


class Mailbox(Generic[_Item]):
    """Holds one item. The next waits for room, or with `keep_newest` takes its place.

    A wait ends once `gives_up()` is true. It is polled, since a signal handler may take no lock.
    """

    def __init__(self, keep_newest: bool = False) -> None:
        self._keep_newest = keep_newest
        self._changed = Condition()
        self._items: deque[_Item] = deque(maxlen=1)
        self.is_closed = False
        self.error: BaseException | None = None

    def put(self, item: _Item, gives_up: Callable[[], bool] = never) -> bool:
        """Whether it went in."""
        with self._changed:
            while self._items and not self._keep_newest and not self.is_closed:
                if gives_up():
                    return False
                self._changed.wait(_POLL_S)
            if self.is_closed:
                return False
            self._items.append(item)
            self._changed.notify_all()
            return True

    def close(self, error: BaseException | None = None) -> None:
        """Either side may. The reader gets what is left, and then the first `error`."""
        with self._changed:
            self.is_closed, self.error = True, self.error or error
            self._changed.notify_all()

    def items(self, gives_up: Callable[[], bool] = never) -> Iterator[_Item]:
        while not gives_up():
            with self._changed:
                if not self._items and not self.is_closed:
                    self._changed.wait(_POLL_S)
                    continue
                if not self._items:
                    break
                item = self._items.pop()
                self._changed.notify_all()
            yield item
        if self.error:
            raise self.error


def in_own_thread(
    items: Generator[_Item | None, None, None], keep_newest: bool, gives_up: Callable[[], bool]
) -> Generator[_Item, None, None]:
    """Run a generator one item ahead of its reader, leaving out its Nones."""
    mailbox: Mailbox[_Item] = Mailbox(keep_newest)

    def pump() -> None:
        try:
            with closing(items):
                for item in items:
                    if mailbox.is_closed or (item is not None and not mailbox.put(item)):
                        break
        except BaseException as error:
            mailbox.close(error)
        mailbox.close()

    # A read from a silent pipe never returns, so the thread must be one that can be left behind.
    thread = Thread(target=pump, name="wbedge-stage", daemon=True)
    thread.start()
    try:
        yield from mailbox.items(gives_up)
    finally:
        mailbox.close()
        thread.join(_PATIENCE_S)
