"""The public sources in sources.tsv, and their download."""

import csv
import hashlib
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


class SourceError(Exception):
    pass


@dataclass(frozen=True)
class Source:
    kind: str
    name: str
    weight: float
    licence: str
    credit: str
    address: str  # A git repository, a .tar.gz file, or "debian:PACKAGE=VERSION".
    checksum: str  # The commit, whose hash covers every file in it, or the file's SHA-256.
    wants: Callable[[str], object]

    def download(self, folder: Path) -> list[Path]:
        """Brings the wanted files into an empty folder."""
        if self.address.startswith("debian:"):
            self._unpack_package(folder)
        elif self.address.endswith(".tar.gz"):
            self._unpack_archive(folder)
        else:
            self._check_out(folder)
        files = sorted(p for p in folder.rglob("*") if p.is_file() and self.wants(p.relative_to(folder).as_posix()))
        if not files:
            raise SourceError(f"{self.address} has none of the files that are listed")
        return files

    def _verify(self, file: Path) -> None:
        with file.open("rb") as contents:
            found = hashlib.file_digest(contents, "sha256").hexdigest()
        if found != self.checksum:
            raise SourceError(f"{self.address} has the checksum {found}, not {self.checksum}")

    def _unpack_package(self, folder: Path) -> None:
        _run(folder, "apt-get", "download", "-qq", self.address.removeprefix("debian:"))
        package = next(folder.glob("*.deb"))
        self._verify(package)
        _run(folder, "dpkg-deb", "--extract", package.name, ".")

    def _unpack_archive(self, folder: Path) -> None:
        _run(folder, "curl", "--fail", "--silent", "--show-error", "--location", "--output", "archive", self.address)
        self._verify(folder / "archive")
        names = "\n".join(filter(self.wants, _run(folder, "tar", "-tzf", "archive").splitlines()))
        _run(folder, "tar", "-xzf", "archive", "--verbatim-files-from", "--files-from=-", given=names)
        (folder / "archive").unlink()

    def _check_out(self, folder: Path) -> None:
        # Some repositories hold gigabytes besides, so only the wanted files are fetched.
        _run(folder, "git", "init", "--quiet")
        _run(folder, "git", "remote", "add", "origin", self.address)
        _run(folder, "git", "fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", self.checksum)
        names = _run(folder, "git", "ls-tree", "-rz", "--name-only", self.checksum).split("\0")
        patterns = "".join("/" + re.sub(r"([\\*?\[ ])", r"\\\1", name) + "\n" for name in names if self.wants(name))
        _run(folder, "git", "sparse-checkout", "set", "--no-cone", "--stdin", given=patterns)
        _run(folder, "git", "checkout", "--quiet", self.checksum)


def _run(folder: Path, *command: str, given: str = "") -> str:
    result = subprocess.run(command, cwd=folder, input=given, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0:
        raise SourceError(f"{' '.join(command)}: {result.stderr.strip()}")
    return result.stdout


def _rows(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def read_sources(table: Path) -> list[Source]:
    """A row's `files` are a regular expression on paths, or "@" and a list in sources/ that also credits each file."""

    def matcher(files: str) -> Callable[[str], object]:
        if files.startswith("@"):
            return {row[0] for row in _rows(table.with_name("sources") / files[1:])}.__contains__
        return re.compile(files).search

    return [
        Source(kind, name, float(weight), licence, credit, address, checksum, matcher(files))
        for kind, name, weight, licence, credit, address, checksum, files in filter(None, _rows(table)[1:])
    ]
