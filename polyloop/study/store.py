"""The SQLite file that holds a study's measurements and results."""

from __future__ import annotations

import fcntl
import json
import os
import platform
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from polyloop.errors import InputError
from polyloop.study.packing import packed, unpacked
from polyloop.study.records import Batch, Checked, Labelled, Record, Simulated, Timed

FILE = "results.sqlite"
FORMATS = (1, 2)
"""A store has the second once it holds `labels`, whose rows are not among its `results`."""
_APPLICATION = int.from_bytes(b"plyl")
_PACKAGES = ("polyloop", "islpy", "libclang-ng", "numpy", "pandas", "scipy", "sympy")
_TABLES = {
    "runs": "started TEXT PRIMARY KEY, spec TEXT, seed INTEGER, packages TEXT",
    "variants": "key TEXT, name TEXT, code BLOB, problem TEXT, PRIMARY KEY (key, name)",
    "checks": "key TEXT PRIMARY KEY, status TEXT, message TEXT",
    "simulations": "key TEXT PRIMARY KEY, status TEXT, message TEXT, misses TEXT",
    "batches": "id TEXT PRIMARY KEY, setting TEXT, host TEXT, cpu TEXT, data TEXT, run TEXT",
    "executables": "batch TEXT, key TEXT, command TEXT, version TEXT, status TEXT, message TEXT, "
    "PRIMARY KEY (batch, key)",
    "samples": "batch TEXT, key TEXT, round INTEGER, seconds REAL, PRIMARY KEY (batch, key, round)",
}
_LABELS = "key TEXT PRIMARY KEY, record BLOB"

Generated = Mapping[str, bytes | str]
"""For each variant's name, its code or the reason why there is none."""


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._started = datetime.now(UTC).isoformat()

    def begin_run(self, spec: str, seed: int) -> dict[str, str]:
        """Record this run, and return the package versions that it uses."""
        packages = {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        with self.connection:
            self._insert("runs", self._started, spec, seed, json.dumps(packages))
        return packages

    def save(self, record: Record) -> None:
        with self.connection:
            match record:
                case Checked(key, status, message):
                    self._insert("checks", key, status, message)
                case Simulated(key, status, message, misses):
                    self._insert("simulations", key, status, message, json.dumps(misses))
                case Labelled(key):
                    self._save_labels(key, packed(record))
                case Batch(batch, setting, host, cpu, data, timed):
                    self._insert("batches", batch, setting, host, cpu, data, self._started)
                    for t in timed:
                        row = t.key, t.command, t.version, t.status, t.message
                        self._insert("executables", batch, *row)
                        for turn, seconds in enumerate(t.seconds):
                            self._insert("samples", batch, t.key, turn, seconds)

    def save_variants(self, key: str, generated: Generated) -> None:
        with self.connection:
            self.connection.execute("DELETE FROM variants WHERE key = ?", [key])
            for name, code in generated.items():
                row = (code, None) if isinstance(code, bytes) else (None, code)
                self._insert("variants", key, name, *row)

    def variants(self, key: str) -> Generated:
        query = "SELECT name, coalesce(code, problem) FROM variants WHERE key = ? ORDER BY rowid"
        return dict(self.connection.execute(query, [key]))

    def labelled(self, key: str) -> Labelled | None:
        query = "SELECT record FROM labels WHERE key = ?"
        row = self._has_labels and self.connection.execute(query, [key]).fetchone()
        return unpacked(row[0]) if row else None

    def label_keys(self) -> set[str]:
        rows = self.connection.execute("SELECT key FROM labels") if self._has_labels else ()
        return {key for (key,) in rows}

    @property
    def has_samples(self) -> bool:
        return bool(self.connection.execute("SELECT 1 FROM samples LIMIT 1").fetchone())

    @property
    def _has_labels(self) -> bool:
        return bool(self.connection.execute("PRAGMA user_version").fetchone() != (1,))

    def _save_labels(self, key: str, blob: bytes) -> None:
        if not self._has_labels:
            self.connection.execute(f"CREATE TABLE IF NOT EXISTS labels ({_LABELS})")
            self.connection.execute("PRAGMA user_version = 2")
        self._insert("labels", key, blob)

    def checked(self, key: str) -> Checked | None:
        row = self.connection.execute("SELECT * FROM checks WHERE key = ?", [key]).fetchone()
        return Checked(*row) if row else None

    def simulated(self, key: str) -> Simulated | None:
        row = self.connection.execute("SELECT * FROM simulations WHERE key = ?", [key]).fetchone()
        return Simulated(key, row[1], row[2], json.loads(row[3])) if row else None

    def batch(self, setting: str, keys: Collection[str]) -> Batch | None:
        """The latest batch under this setting in which all of these executables took part."""
        query = "SELECT id, host, cpu, data FROM batches WHERE setting = ? ORDER BY run DESC"
        for batch, host, cpu, data in self.connection.execute(query, [setting]).fetchall():
            rows = self.connection.execute("SELECT * FROM executables WHERE batch = ?", [batch])
            timed = tuple(
                Timed(key, command, release, status, message, self._seconds(batch, key))
                for _, key, command, release, status, message in rows.fetchall()
            )
            if {t.key for t in timed}.issuperset(keys):
                return Batch(batch, setting, host, cpu, data, timed)
        return None

    def adopt(self, folder: Path) -> None:
        """Copy in the measurements of another study."""
        with closing(connect(folder)) as other, self.connection:
            for table in _TABLES:
                for row in other.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall():
                    self._insert(table, *row)
            for row in other.execute("SELECT * FROM labels") if Store(other)._has_labels else ():
                self._save_labels(*row)

    def _seconds(self, batch: str, key: str) -> tuple[float, ...]:
        query = "SELECT seconds FROM samples WHERE batch = ? AND key = ? ORDER BY round"
        return tuple(seconds for (seconds,) in self.connection.execute(query, [batch, key]))

    def _insert(self, table: str, *row: object) -> None:
        marks = ", ".join("?" * len(row))
        self.connection.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", row)


def connect(folder: Path, create: bool = False) -> sqlite3.Connection:
    """Open a study's file. Any other database is refused, and left as it is."""
    path = folder / FILE
    if not (create or path.exists()):
        raise InputError(f"{folder} holds no study: {FILE} is missing")
    with ExitStack() as cleanup:
        try:
            connection = cleanup.enter_context(closing(sqlite3.connect(path)))
            if create and not connection.execute("SELECT * FROM sqlite_master").fetchall():
                tables = "".join(f"CREATE TABLE {t} ({columns});" for t, columns in _TABLES.items())
                marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = 1;"
                connection.executescript(f"BEGIN; {tables} {marks} COMMIT;")
            query = "SELECT * FROM pragma_application_id, pragma_user_version"
            application, found = connection.execute(query).fetchone()
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: cannot use the file: {error}") from None
        if application != _APPLICATION:
            raise InputError(f"{path} is not a polyloop study; choose another folder")
        if found not in FORMATS:
            raise InputError(f"{path} has format {found}; this polyloop reads up to {FORMATS[-1]}")
        cleanup.pop_all()
    return connection


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """The store in `folder`, which one run at a time may write to."""
    with ExitStack() as cleanup:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = os.open(folder, os.O_RDONLY)
            cleanup.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another study is running in {folder}") from None
        except OSError as error:
            raise InputError(f"{folder}: cannot use the folder: {error.strerror}") from None
        yield Store(cleanup.enter_context(closing(connect(folder, create=True))))
