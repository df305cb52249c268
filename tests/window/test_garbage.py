"""The collector that runs on the GUI thread."""

import gc
import weakref

from pcadesk.controller.garbage import GarbageCollector


class Node:
    def __init__(self):
        self.cycle = self


def test_young_cycles_are_freed_at_once_and_old_ones_by_a_later_full_collection(qapp, monkeypatch):
    monkeypatch.setattr("pcadesk.controller.garbage._MIN_ALLOCATION_COUNT", 0)
    collector, old_node = GarbageCollector(qapp), Node()
    try:
        young_reference, old_reference = weakref.ref(Node()), weakref.ref(old_node)
        collector.collect_garbage()
        assert young_reference() is None
        del old_node
        collector.collect_garbage()
        assert old_reference() is not None
        for _ in range(600):
            collector.collect_garbage()
        assert old_reference() is None
    finally:
        collector.setParent(None)
        gc.enable()
