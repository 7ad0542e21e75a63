"""Gives an encoder the files that the monitor loads. DeBERTa and other older ones lack them."""

import logging
from pathlib import Path

import transformers

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.folders import fingerprint, publishing
from debatewatch.ray_jobs.training.export import pin
from debatewatch.ray_jobs.training.hub import loading

log = logging.getLogger(__name__)


def usable_base(name: str, copies: Path) -> str:
    """The same name if the monitor can load that, or else a converted copy under `copies`."""
    with loading(name):
        if transformers.AutoConfig.from_pretrained(name).model_type == "longformer":
            raise DebatewatchError(
                f"The monitor cannot run {name}: Longformer's attention does not compile to ONNX. "
                "Name another encoder in: debatewatch train --base MODEL"
            )
        base = pin(name)
        try:
            for file in ("model.safetensors", "tokenizer.json"):
                base.file(file).stat()
            return name
        except (DebatewatchError, FileNotFoundError):
            copy = copies / f"{Path(name).name}-{base.revision or fingerprint(Path(name))}"
        if not copy.exists():
            log.info("Converting %s into %s. Keep that: the trained model reads it.", name, copy)
            with publishing(copy) as draft:
                for kind in (transformers.AutoModel, transformers.AutoTokenizer):
                    kind.from_pretrained(name, revision=base.revision).save_pretrained(draft)
    return str(copy)
