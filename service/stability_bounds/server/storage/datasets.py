"""Datasets as files in a folder that any number of processes and machines share.

    owners/OWNER/ID/   entry.json, description.json, table.arrow and checksums.json, which never change
    pins/JOB/ID.OWNER  a job needs this dataset
    scratch/           what is being written or deleted

A dataset appears and vanishes by one rename, so reading takes no lock. Every change takes the one lock.
Formats 1 and 2 had no checksums, so such a dataset gets them when it is first read.
Beside the folder, a file keeps the total of their bytes. Whenever it is missing, they are counted again.
"""

import hashlib
import json
import os
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, unquote

import pyarrow as pa
from filelock import FileLock

from stability_bounds.core.errors import Conflict, NotFound, StorageFull
from stability_bounds.core.limits import Limits
from stability_bounds.core.model import Model
from stability_bounds.core.wording import quoted
from stability_bounds.server.storage.table_file import DamagedDataset, TableFile, write_table
from stability_bounds.tables.description import Dataset, DatasetEntry, DatasetList
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.file import read_file
from stability_bounds.tables.reading.scratch import reporting_full_disk
from stability_bounds.tables.summary import summarise
from stability_bounds.tables.table import Table

FORMAT_VERSION = 3

_FILES = _ENTRY, _DESCRIPTION, _TABLE, _CHECKSUMS = (
    "entry.json",
    "description.json",
    "table.arrow",
    "checksums.json",
)
_ID = re.compile(r"[0-9a-f]{32}")
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, NotImplementedError)  # Arrow's errors too
_ABANDONED_SECONDS = 3600


class _StoredEntry(Model):
    format_version: int
    entry: DatasetEntry


class DatasetStore:
    def __init__(self, root: Path, limits: Limits, other_bytes: Callable[[], int] = int) -> None:
        """`other_bytes` counts whatever else shares the limit on stored bytes."""
        self._root = root
        self._scratch = root / "scratch"
        self._pins = root / "pins"
        self._limits = limits
        self._other_bytes = other_bytes
        self.total_file = root.with_suffix(".bytes")

    def add(
        self, owner: str, content: pa.Buffer, options: ReadOptions, file_name: str | None = None
    ) -> Dataset:
        """Reads and stores a file. The same file with the same options is stored once, or repaired."""
        sha256 = hashlib.sha256(content).hexdigest()
        # With the format in the id, uploading a file again reads it anew and leaves its older dataset as it is.
        recipe = f"{FORMAT_VERSION} {sha256} {options.model_dump_json(exclude_defaults=True)}"
        dataset_id = hashlib.sha256(recipe.encode()).hexdigest()[:32]
        with suppress(NotFound, DamagedDataset):
            with self._locked(), self._opened(owner, dataset_id) as folder:
                os.utime(folder / _ENTRY)  # retention counts from the last upload
            return self.describe(owner, dataset_id)
        read = read_file(content, options, self._limits, self._scratch)
        entry = DatasetEntry(
            id=dataset_id,
            name=options.name,
            file_name=file_name,
            sha256=sha256,
            file_bytes=content.size,
            created_at=datetime.now(UTC),
            rows=read.rows,
            column_count=len(read.columns),
        )
        summary = summarise(read.columns)
        dataset = Dataset(
            **dict(entry),
            reading=read.reading,
            notes=[*read.notes, *summary.notes],
            sparse=summary.sparse,
            columns=summary.columns,
            preview=summary.preview,
        )
        self._save(self._owner_folder(owner) / dataset_id, entry, dataset, read.table(sha256))
        return dataset

    def table(self, owner: str, dataset_id: str) -> Table:
        """The table's arrays are read-only, and using a damaged one raises DamagedDataset."""
        with self._opened(owner, dataset_id) as folder:
            return TableFile(folder / _TABLE, self._checksums(folder)).table()

    def entry(self, owner: str, dataset_id: str) -> DatasetEntry:
        with self._opened(owner, dataset_id) as folder:
            return _StoredEntry.model_validate_json((folder / _ENTRY).read_bytes()).entry

    def describe(self, owner: str, dataset_id: str) -> Dataset:
        """Verifies all of the dataset first."""
        with self._opened(owner, dataset_id) as folder:
            if self._checksums(folder) != _present_checksums(folder):
                raise DamagedDataset
            return Dataset.model_validate_json((folder / _DESCRIPTION).read_bytes())

    def page(self, owner: str, limit: int, offset: int = 0) -> DatasetList:
        entries = []
        for folder in self._folders(_file_name(owner)):
            with suppress(
                NotFound, Conflict, FileNotFoundError
            ):  # it was just deleted, or has a later format
                try:
                    entries.append(self.entry(owner, folder.name))
                except DamagedDataset:
                    made = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
                    unknown = {"sha256": "", "file_bytes": 0, "rows": 0, "column_count": 0}
                    entries.append(DatasetEntry(id=folder.name, created_at=made, damaged=True, **unknown))
        shown = sorted(entries, key=lambda entry: entry.created_at, reverse=True)[offset : offset + limit]
        for at, entry in enumerate(shown):
            if _has_its_size(self._owner_folder(owner) / entry.id) is False:
                shown[at] = entry.model_copy(update={"damaged": True})
        return DatasetList(datasets=shown, total=len(entries))

    def delete(self, owner: str, dataset_id: str) -> None:
        with self._staging() as bin_folder, self._locked():
            if jobs := self._jobs_using(folder := self._folder(owner, dataset_id)):
                raise Conflict(f"job {jobs[0]} needs this dataset; cancel it or wait until it ends")
            self._remove(folder, bin_folder)

    def delete_older_than(self, seconds: float) -> int:
        """Deletes the datasets last uploaded longer ago, but for pinned ones, and says how many."""
        deleted, cutoff = 0, time.time() - seconds
        for folder in self._folders():
            if _older(folder / _ENTRY, cutoff):
                with self._staging() as bin_folder, self._locked():
                    if _older(folder / _ENTRY, cutoff) and not self._jobs_using(folder):
                        self._remove(folder, bin_folder)
                        deleted += 1
        return deleted

    def pin(self, owner: str, dataset_id: str, job_id: str) -> None:
        """Keeps the dataset from being deleted until the job is released."""
        with self._locked(), self._opened(owner, dataset_id) as folder:
            pins = self._pins / _file_name(job_id)
            pins.mkdir(parents=True, exist_ok=True)
            (pins / _pin_name(folder)).touch()

    def release(self, job_id: str) -> None:
        if (pins := self._pins / _file_name(job_id)).exists():
            with self._locked(), suppress(FileNotFoundError):
                shutil.rmtree(pins)

    def pinned_jobs(self) -> set[str]:
        return {unquote(pins.name) for pins in self._pins.glob("*/")}

    def bytes_of(self, owner: str, dataset_id: str) -> int:
        with suppress(NotFound, OSError):
            return _bytes_in(self._folder(owner, dataset_id))
        return 0

    def stored_bytes(self) -> int:
        with suppress(OSError, ValueError):
            return int(self.total_file.read_bytes())
        with self._locked(), self._counting(0) as total:
            return total

    def _checksums(self, folder: Path) -> dict[str, int]:
        """An old table gets its checksums only if it still fits the description that was stored with it."""
        if (stored := _stored_checksums(folder)) is not None:
            return stored
        described = Dataset.model_validate_json((folder / _DESCRIPTION).read_bytes())
        summary = summarise(TableFile(folder / _TABLE).table().columns)
        if any(
            getattr(summary, part) != getattr(described, part) for part in ("columns", "sparse", "preview")
        ):
            raise DamagedDataset
        checksums = _present_checksums(folder)
        # On a full or read-only disk, the next reader tries again.
        with suppress(OSError, StorageFull), self._locked(), self._staging() as staged:
            staged.mkdir()
            (staged / _CHECKSUMS).write_text(json.dumps(checksums))
            _sync(staged / _CHECKSUMS)
            if not (folder / _CHECKSUMS).exists():
                with self._counting(_bytes_in(staged)):
                    (staged / _CHECKSUMS).rename(folder / _CHECKSUMS)
        return checksums

    @contextmanager
    def _counting(self, change: int) -> Iterator[int]:
        """Gives the total after a change, under the lock. If the change is cut short, no total is left."""
        try:
            total = int(self.total_file.read_bytes()) + change
            self.total_file.unlink()
        except (OSError, ValueError):
            total = sum(map(_bytes_in, self._folders())) + change
        yield total
        with suppress(OSError):  # deleting must work on a full disk
            self.total_file.write_text(str(total))

    def _remove(self, folder: Path, bin_folder: Path) -> None:
        if not _has_its_size(folder):  # so it was counted at another
            self.total_file.unlink(missing_ok=True)
        with self._counting(-_bytes_in(folder)):
            folder.rename(bin_folder)

    def _save(self, folder: Path, entry: DatasetEntry, dataset: Dataset, table: Table) -> None:
        for abandoned in self._scratch.iterdir():  # what a killed process was writing or deleting
            if _older(abandoned, time.time() - _ABANDONED_SECONDS):
                shutil.rmtree(abandoned, ignore_errors=True)
        room = self._limits.stored_bytes - self._other_bytes()
        with reporting_full_disk(), self._staging() as staged, self._staging() as bin_folder:
            staged.mkdir()
            write_table(table, staged / _TABLE)
            stored = _StoredEntry(format_version=FORMAT_VERSION, entry=entry)
            (staged / _ENTRY).write_bytes(stored.model_dump_json().encode())
            (staged / _DESCRIPTION).write_bytes(dataset.model_dump_json().encode())
            (staged / _CHECKSUMS).write_text(json.dumps(_present_checksums(staged)))
            _sync(*staged.iterdir(), staged)
            with self._locked():
                if folder.is_dir():  # it is damaged, or the same upload has just come by another way
                    self._remove(folder, bin_folder)
                folder.unlink(missing_ok=True)  # a stray file
                with self._counting(0) as total:
                    size = _bytes_in(staged)
                if total + size > room:
                    raise StorageFull(
                        f"this dataset's {size:,} bytes would take the store past its limit of "
                        f"{self._limits.stored_bytes:,}; delete some datasets or jobs"
                    )
                with self._counting(size):
                    folder.parent.mkdir(parents=True, exist_ok=True)
                    staged.rename(folder)
            _sync(folder.parent)

    def _owner_folder(self, owner: str) -> Path:
        return self._root / "owners" / _file_name(owner)

    def _folders(self, owners: str = "*") -> list[Path]:
        """Lists the datasets' folders, without any stray file that another program has left."""
        return [folder for folder in self._root.glob(f"owners/{owners}/*/") if _ID.fullmatch(folder.name)]

    def _folder(self, owner: str, dataset_id: str) -> Path:
        if _ID.fullmatch(dataset_id) and (folder := self._owner_folder(owner) / dataset_id).is_dir():
            return folder
        raise NotFound(f"there is no dataset {quoted(dataset_id)}")

    @contextmanager
    def _opened(self, owner: str, dataset_id: str) -> Iterator[Path]:
        """Gives a dataset's folder, which may be deleted at any moment unless the lock is held."""
        folder = self._folder(owner, dataset_id)
        try:
            if (version := json.loads((folder / _ENTRY).read_bytes())["format_version"]) > FORMAT_VERSION:
                raise Conflict(
                    f"the dataset is stored in format {version}; this service reads up to {FORMAT_VERSION}"
                )
            with reporting_full_disk():
                yield folder
        except _UNREADABLE:
            self._folder(owner, dataset_id)
            raise DamagedDataset from None

    def _jobs_using(self, folder: Path) -> list[str]:
        return [unquote(pin.parent.name) for pin in self._pins.glob(f"*/{_pin_name(folder)}")]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with reporting_full_disk():
            self._scratch.mkdir(parents=True, exist_ok=True)
            with FileLock(self._root / "lock").acquire(poll_interval=0.002):
                yield

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        """Gives a free name. Whatever has it at the end is removed."""
        folder = self._scratch / uuid.uuid4().hex
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _file_name(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")


def _pin_name(folder: Path) -> str:
    return f"{folder.name}.{folder.parent.name}"


def _older(path: Path, cutoff: float) -> bool:
    try:
        return path.stat().st_mtime < cutoff
    except FileNotFoundError:
        return False


def _bytes_in(folder: Path, names: tuple[str, ...] = _FILES) -> int:
    return sum(file.stat().st_size for file in os.scandir(folder) if file.name in names)


def _stored_checksums(folder: Path) -> dict[str, int] | None:
    """Gives None for a dataset of format 1 or 2 that has not been read yet."""
    is_old = json.loads((folder / _ENTRY).read_bytes())["format_version"] < 3
    path = folder / _CHECKSUMS
    return None if is_old and not path.exists() else dict(json.loads(path.read_bytes()))


def _has_its_size(folder: Path) -> bool | None:
    """Gives None if no size has been recorded."""
    try:
        stored = _stored_checksums(folder)
        return None if stored is None else stored["bytes"] == _bytes_in(folder, _FILES[:-1])
    except _UNREADABLE:
        return False


def _present_checksums(folder: Path) -> dict[str, int]:
    documents = {name: zlib.crc32((folder / name).read_bytes()) for name in (_ENTRY, _DESCRIPTION)}
    return TableFile(folder / _TABLE).checksums() | documents | {"bytes": _bytes_in(folder, _FILES[:-1])}


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
