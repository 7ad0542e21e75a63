"""Where each corpus comes from, pinned by commit."""

import sys
import zipfile
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import cache_folder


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

    def open(self, data: Path | None) -> Traversable:
        """The corpus's files: under `data` if that is given, or else in a cached download."""
        if data is not None:
            if not (data / self.folder).is_dir():
                raise DebatewatchError(
                    f"{data} has no {self.folder} folder. Put the corpus there, or unset "
                    "DEBATEWATCH_DATA to download it."
                )
            return data / self.folder
        (root,) = zipfile.Path(self._download()).iterdir()
        return root / self.path if self.path else root

    def _download(self) -> str:
        import pooch

        url = f"{self.url}/archive/{self.commit}.zip"
        try:
            archive: str = pooch.retrieve(
                url,
                known_hash=None,
                fname=f"{self.folder}-{self.commit}.zip",
                path=cache_folder() / "corpora",
                progressbar=sys.stderr.isatty(),
            )
        except OSError as error:
            raise DebatewatchError(
                f"Could not download {url}: {error}. Check the connection, or set "
                f"DEBATEWATCH_DATA to a folder that holds {self.folder}/."
            ) from error
        return archive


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
COCOLOFA = Origin("cocolofa", "Crowd-AI-Lab/cocolofa", "c39d45fdd57401e1f6cb674f25113dfa0304e734")
ARGOTARIO = Origin(
    "argotario", "UKPLab/argotario", "cb817460e2c1cae1d2edb86eeb3ab238c592de4b", "data"
)
PROPAGANDA = Origin(
    "propaganda",
    "aschern/semeval2020_task11",
    "0a72325d3e55ce87d55f866299d15ab8ee647cbf",
    "datasets",
)
