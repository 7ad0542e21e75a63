import pytest
import torch
import transformers

from core.models.graph import CompiledGraph
from kb.embedders import WEIGHTS
from kb.rerankers import RERANKERS


@pytest.mark.parametrize("name", RERANKERS)
def test_a_shortened_graph_scores_as_the_hub_model_does(name):
    pair, hub_name = ("steel tariffs", "Congress raised the duty on steel."), RERANKERS[name][0]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(hub_name)
    tokens = transformers.AutoTokenizer.from_pretrained(hub_name)(*pair, return_tensors="pt")
    with torch.no_grad():
        expected = model(**tokens).logits.item()
    assert CompiledGraph(WEIGHTS / name, int8=False)(*pair)[0] == pytest.approx(expected, abs=1e-3)
