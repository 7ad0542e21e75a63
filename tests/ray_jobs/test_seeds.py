import importlib.util

from debatewatch.kb.collectors.seeds import load_seeds
from tests.support import need

SPEECH = (
    "ROE: Ronald Reagan spoke to Congress about taxes. I would cut taxes for families in Ohio. "
    "Lower taxes mean more jobs. The income tax is too high, and so is the tax on business."
)


def test_a_transcript_seeds_names_and_topics(cli):
    need(importlib.util.find_spec("en_core_web_sm"), "spaCy's model en_core_web_sm")
    (cli.folder / "debate.txt").write_text(SPEECH)
    cli.run("kb", "mine", "debate.txt", "--date", "2012-10-03")
    seeds = load_seeds(cli.folder / "seeds.json")
    kinds = {entity.name: entity.kind for entity in seeds.entities}
    assert (kinds["Ronald Reagan"], kinds["Ohio"]) == ("person", "place")
    assert any("tax" in topic.name and topic.debate.year == 2012 for topic in seeds.topics)
