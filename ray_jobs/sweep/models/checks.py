"""Finds out early, and with no weights downloaded, what would make trials fail or crawl."""

from typing import Any

import torch
import transformers

from debatewatch.core.errors import DebatewatchError
from debatewatch.ray_jobs.sweep.jobs import Trial
from debatewatch.ray_jobs.training.hub import loading


def check_model(name: str, revision: str, *, encoder: bool, trusted: bool) -> Any:
    """That it is in reach, and that its code and tokenizer load. Gives it without its weights."""
    source = {"revision": revision or None, "trust_remote_code": trusted}
    kind = transformers.AutoModelForCausalLM
    if encoder:
        kind = transformers.AutoModelForSequenceClassification
    with loading(name):
        described, _ = transformers.PreTrainedConfig.get_config_dict(name, **source)
        known = described.get("model_type") in transformers.CONFIG_MAPPING
        if "auto_map" in described and not (known or trusted):
            raise DebatewatchError(
                f"{name} runs code of its own. If you trust that code, add: --trust {name}"
            )
        config = transformers.AutoConfig.from_pretrained(name, **source)
        with torch.device("meta"):
            model = kind.from_config(config, trust_remote_code=trusted)
        transformers.AutoTokenizer.from_pretrained(name, **source)
    return model


def check_room(model: Any, dtype: torch.dtype, memory: int) -> None:
    # Other quantized weights stay small. gpt-oss's are unpacked, since they need special kernels.
    packing = getattr(model.config, "quantization_config", {}).get("quant_method", "mxfp4")
    if packing == "mxfp4" and (needed := model.num_parameters() * dtype.itemsize) > memory:
        raise DebatewatchError(
            f"Its weights alone need {needed / 1e9:.0f} GB, and the GPU has {memory / 1e9:.0f} GB. "
            "Use a larger GPU, or a smaller model."
        )


def check_gpu(trial: Trial, *, trusted: bool) -> None:
    """Without CUDA, a trial would hold its GPU while it trained on one CPU."""
    try:
        torch.ones(1, device="cuda").sum().item()
    except (RuntimeError, AssertionError) as error:
        raise DebatewatchError(
            f"PyTorch {torch.__version__} cannot use this node's GPU. Update its NVIDIA driver, "
            f"or give --encoder-gpus 0 --decoder-gpus 0 to train on CPUs. {error}"
        ) from None
    if trial.method != "encoder":
        from debatewatch.ray_jobs.training.language_model import weight_type

        model = check_model(trial.model, trial.revision, encoder=False, trusted=trusted)
        check_room(model, weight_type(), torch.cuda.get_device_properties().total_memory)
