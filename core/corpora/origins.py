"""Where each corpus comes from, pinned by commit."""

import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import cache_folder, publishing


@dataclass(frozen=True)
class Origin:
    folder: str
    repository: str
    commit: str
    path: str = ""
    host: str = "https://github.com"

    @property
    def url(self) -> str:
        return f"{self.host}/{self.repository}"

    def open(self, data: Path | None) -> Path:
        """The corpus's files: under `data` if that is given, or else in a cached download."""
        if data is not None:
            if not (data / self.folder).is_dir():
                raise DebatewatchError(
                    f"{data} has no {self.folder} folder. Put the corpus there, or unset "
                    "DEBATEWATCH_DATA to download it."
                )
            return data / self.folder
        cached = cache_folder() / "corpora" / f"{self.folder}-{self.commit}"
        with FileLock(cached.with_suffix(".lock")):
            if not cached.exists():
                self._download(cached)
        (root,) = (each for each in cached.iterdir() if each.is_dir())
        return root / self.path

    def _download(self, folder: Path) -> None:
        import pooch

        url, packed = f"{self.url}/archive/{self.commit}.zip", folder.with_suffix(".zip")
        try:
            pooch.retrieve(url, None, packed.name, packed.parent, progressbar=sys.stderr.isatty())
            with zipfile.ZipFile(packed) as archive, publishing(folder) as draft:
                wanted = (
                    n for n in archive.namelist() if n.partition("/")[2].startswith(self.path)
                )
                archive.extractall(draft, wanted)
        except (OSError, zipfile.BadZipFile) as error:
            raise DebatewatchError(
                f"Could not download {url}: {error}. Check the connection, or set "
                f"DEBATEWATCH_DATA to a folder that holds {self.folder}/."
            ) from error
        finally:
            packed.unlink(missing_ok=True)


ELECDEB = Origin(
    "elecdeb60to20", "deborahdore/ElecDeb60to20", "2ae8b4c8398006c4446e886bec1fac70faceddc8"
)
LOGIC = Origin(
    "logic", "causalNLP/logical-fallacy", "2a3d09708122c0994279df034d867b80950700ea", "data"
)
MAFALDA = Origin(
    "mafalda", "ChadiHelwe/MAFALDA", "0df434477b914a20f55c0592ba05a53fe924c65b", "datasets"
)
FLEE_THE_FLAW = Origin(
    "flee-the-flaw", "irfanrob/fallacy-template", "f0ad748b6d98ed63952fe9b70579722160da9bbe"
)
PROPAGANDA = Origin(
    "propaganda",
    "aschern/semeval2020_task11",
    "0949f707aad729064f5c2df9ae41bf39b87d20ca",
    "datasets",
)
