import pytest
from clang import cindex

import polyloop


def test_an_interrupt_inside_a_callback_is_not_lost(monkeypatch):
    def get_children(cursor):
        def visitor(child, parent, data):
            raise KeyboardInterrupt

        cindex.conf.lib.clang_visitChildren(cursor, cindex.cursor_visit_callback(visitor), [])
        return []

    monkeypatch.setattr(cindex.Cursor, "get_children", get_children)
    with pytest.raises(KeyboardInterrupt):
        polyloop.read("kernel.c", source="void f(void) {}")
