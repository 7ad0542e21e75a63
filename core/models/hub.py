"""Files of a model on the Hugging Face hub."""

from pathlib import Path

from tokenizers import Tokenizer

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Record


class HubModel(Record):
    """A model on the Hugging Face hub at one commit, or a local folder."""

    name: str
    revision: str | None = None

    def file(self, name: str) -> Path:
        if self.revision is None:
            return Path(self.name, name)
        import httpx
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except (OSError, httpx.HTTPError) as error:
            raise DebatewatchError(
                f"Could not download {name} of {self.name} from huggingface.co: {error}. "
                "The first run needs a connection; later runs do not."
            ) from error

    def tokenizer(self) -> Tokenizer:
        tokenizer: Tokenizer = Tokenizer.from_file(str(self.file("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A transcript that says "[SEP]" means those characters.
        tokenizer.encode_special_tokens = True
        return tokenizer
