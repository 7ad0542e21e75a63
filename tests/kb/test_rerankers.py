import pytest
import torch
import transformers

from debatewatch.kb.rerankers import RERANKERS, Reranker

PASSAGES = [
    "Congress raised the duty on steel.",
    "  Zöllner’s 钢铁 memo:\n[SEP] $1.5bn\tin non-tariff\u200b barriers\u00a0🙂 ",
    "The mills of Ohio closed, one after another. " * 40,
    "",
]


@pytest.mark.parametrize("name", RERANKERS)
def test_a_shortened_graph_scores_as_the_hub_model_does(name):
    hub_name, most = RERANKERS[name]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(hub_name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub_name, split_special_tokens=True)
    cutting = {"truncation": True, "max_length": most, "padding": True, "return_tensors": "pt"}
    for query in ("steel tariffs", "Who pays for tariffs? " * 50):
        with torch.no_grad():
            expected = model(**tokenizer([query] * len(PASSAGES), PASSAGES, **cutting)).logits
        ours = Reranker(name, int8=False).logits(query, PASSAGES)
        assert ours == pytest.approx(expected.ravel().tolist(), abs=1e-3)
