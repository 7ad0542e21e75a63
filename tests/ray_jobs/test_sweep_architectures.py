"""A tiny model of each architecture in the paper, through a whole trial. On a GPU, if any."""

import pytest
import safetensors.torch
import tokenizers
import torch
import transformers

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.models.graph import CompiledGraph
from debatewatch.ray_jobs.sweep.data.rows import PARTS, Row, Rows
from debatewatch.ray_jobs.sweep.experiment import load_experiment
from debatewatch.ray_jobs.sweep.jobs import Chances, Trial
from debatewatch.ray_jobs.sweep.models.checks import check_model
from debatewatch.ray_jobs.sweep.models.trial import run_trial
from debatewatch.ray_jobs.sweep.storage import Storage
from debatewatch.ray_jobs.training.base_model import usable_base
from debatewatch.ray_jobs.training.lora import Adapted
from debatewatch.ray_jobs.training.recipe import Adaptation

WORDS = ["<pad>", "<s>", "</s>", "<unk>", "No", "Yes", "jobs", "grew", "he", "is", "a", "liar"]
TINY = {"vocab_size": len(WORDS), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
TINY |= {"hidden_size": 32, "intermediate_size": 32}
TINY |= {"num_hidden_layers": 2, "num_attention_heads": 2}
DECODER = TINY | {"num_key_value_heads": 1, "head_dim": 16}
DEBERTA_V3 = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 16}
DEBERTA_V3 |= {"position_biased_input": False, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
QWEN = DECODER | {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32}
QWEN |= {"linear_num_key_heads": 1, "linear_num_value_heads": 2}
QWEN |= {"linear_key_head_dim": 16, "linear_value_head_dim": 16}
VISION = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 1}
# By a part of the hub name: the class that the hub's weights were saved from, and its settings.
ARCHITECTURES = {
    "/roberta": ("RobertaForMaskedLM", TINY),
    "deberta-v3": ("DebertaV2Model", TINY | DEBERTA_V3),
    "ModernBERT": ("ModernBertForMaskedLM", TINY | {"cls_token_id": 1, "sep_token_id": 2}),
    "RooseBERT": ("BertForMaskedLM", TINY),
    "legalbert": ("BertForPreTraining", TINY),
    "longformer": ("LongformerForMaskedLM", TINY | {"attention_window": 8}),
    "Llama": ("LlamaForCausalLM", DECODER),
    "Mistral": ("MistralForCausalLM", DECODER),
    "Qwen3.5": (
        "Qwen3_5ForConditionalGeneration",
        {"text_config": QWEN, "vision_config": VISION | {"out_hidden_size": 32}},
    ),
    "gpt-oss": ("GptOssForCausalLM", DECODER | {"num_local_experts": 2, "num_experts_per_tok": 1}),
}
PAPER = load_experiment("paper", None, {})


def save_tiny(part, folder):
    name, settings = ARCHITECTURES[part]
    kind = getattr(transformers, name)
    transformers.set_seed(0)
    kind(kind.config_class(**settings)).save_pretrained(folder)
    words = tokenizers.models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>")
    tokenizer = tokenizers.Tokenizer(words)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>"
    ).save_pretrained(folder)


def test_only_neobert_is_left_out_since_its_code_is_not_in_transformers():
    left = [name for name in PAPER.models if not any(part in name for part in ARCHITECTURES)]
    assert left == ["chandar-lab/NeoBERT"]


@pytest.mark.parametrize("part", ARCHITECTURES)
def test_an_architecture_passes_the_check_and_learns(part, tmp_path):
    encoder, model = any(part in name for name in PAPER.encoders), str(tmp_path / "model")
    save_tiny(part, model)
    check_model(model, "", encoder=encoder, trusted=False)

    texts = ["jobs grew", "he is a liar"]
    rows = [Row(id=str(n), text=text, context=text, label=n) for n, text in enumerate(texts)]
    shared = Storage.at(tmp_path / "shared")
    shared.save("rows", Rows(task="detection", protocol="paper", parts=dict.fromkeys(PARTS, rows)))
    setting = {"rows": "rows", "model": model, "revision": "", "seed": 1, "grouped": True}
    setting |= {"method": "encoder" if encoder else "lora", "max_tokens": 32, "batch_size": 2}

    def chances(epochs):
        trial = Trial(**setting, learning_rate=0.01, epochs=epochs)
        assert run_trial(trial, shared).tokens
        return shared.load(trial.key, Chances).test

    assert chances(2) != chances(0) == chances(0)


@pytest.mark.filterwarnings("ignore")
def test_a_winner_in_older_files_is_converted_for_the_monitor(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBATEWATCH_CACHE", str(tmp_path / "cache"))
    save_tiny("deberta-v3", old := tmp_path / "old")
    assert usable_base(str(old), tmp_path) == str(old)
    torch.save(safetensors.torch.load_file(old / "model.safetensors"), old / "pytorch_model.bin")
    (old / "model.safetensors").unlink()

    adapted = Adapted(Adaptation(base=usable_base(str(old), tmp_path / "copies")), {}).eval()
    adapted.save_encoder(tmp_path / "encoder")
    texts, graph = ["he is a liar he is a liar he is", "jobs"], CompiledGraph(tmp_path / "encoder")
    for text, vector in zip(texts, adapted.packed_vectors(texts).tolist(), strict=True):
        assert graph(text).mean(0) == pytest.approx(vector, abs=0.05)


def test_a_winner_that_the_monitor_cannot_run_is_refused_before_training(tmp_path):
    save_tiny("longformer", tmp_path)
    with pytest.raises(DebatewatchError, match="train --base"):
        usable_base(str(tmp_path), tmp_path)
