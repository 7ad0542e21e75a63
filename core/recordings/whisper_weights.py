"""OpenAI's Whisper checkpoints as int8 CTranslate2 models, converted without PyTorch."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from debatewatch.core.models.heads import Floats
from debatewatch.core.models.hub import HubModel

Weights = Mapping[str, Floats]


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    """Several are fused into one. Whisper's keys have no bias."""
    matrices = [weights[f"{name}.weight"] for name in names]
    none = np.zeros(len(matrices[0]), np.float32)
    spec.weight = np.concatenate(matrices)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", none) for name in names])


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _attention(spec: Any, weights: Weights, name: str, *fused: str) -> None:
    for linear, group in zip(spec.linear, (*fused, "out"), strict=True):
        _linear(linear, weights, *(f"{name}.{part}_proj" for part in group.split()))
    _norm(spec.layer_norm, weights, f"{name}_layer_norm")


def _stack(spec: Any, weights: Weights, name: str) -> None:
    spec.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _norm(spec.layer_norm, weights, f"{name}.layer_norm")
    for number, layer in enumerate(spec.layer):
        prefix = f"{name}.layers.{number}"
        _attention(layer.self_attention, weights, f"{prefix}.self_attn", "q k v")
        if name.endswith("decoder"):
            _attention(layer.attention, weights, f"{prefix}.encoder_attn", "q", "k v")
        _linear(layer.ffn.linear_0, weights, f"{prefix}.fc1")
        _linear(layer.ffn.linear_1, weights, f"{prefix}.fc2")
        _norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")


def convert(model: HubModel, folder: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    config = json.loads(model.file("config.json").read_bytes())
    if config.get("model_type") != "whisper":
        raise ValueError("it is another kind of model")
    stored = safetensors.numpy.load_file(model.file("model.safetensors"))
    weights = {name: tensor.astype(np.float32, copy=False) for name, tensor in stored.items()}
    sides, sizes = ("encoder", "decoder"), ("layers", "attention_heads")
    spec = WhisperSpec(*(config[f"{side}_{size}"] for side in sides for size in sizes))
    _linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    _linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    _stack(spec.encoder, weights, "model.encoder")
    _stack(spec.decoder, weights, "model.decoder")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]

    generation = json.loads(model.file("generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    # One token is empty, and marks a multilingual model. Some tokenizers leave out the times.
    tokens = {id: token for token, id in model.tokenizer().get_vocab().items()}
    spec.register_vocabulary([tokens.get(id, f"<|{id}|>") for id in range(config["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(model.file(name), folder / name)
