"""The object that loads the models and the knowledge base once, for every way in."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.records import Evidence, Explanation, Fragment, Result, Sentence
from debatewatch.sources import Day, Source, open_transcript

if TYPE_CHECKING:
    from debatewatch.core.analysis import Analysis
    from debatewatch.core.evidence import EvidenceSource
    from debatewatch.core.explanations.explainer import Explainer
    from debatewatch.core.models.detector import Detector
    from debatewatch.core.second_reader.reader import SecondReader
    from debatewatch.kb.finder import EvidenceFinder
    from debatewatch.kb.search import KnowledgeBase
    from debatewatch.settings import Settings

Folder = str | os.PathLike[str]
MAX_QUERY_CHARACTERS = 10_000


class Monitor:
    """Make one with `load`. Each model is loaded when it is first needed, and then kept."""

    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self._detector = functools.cache(self._load_detector)
        self._evidence = functools.cache(self._load_evidence)
        self._knowledge = functools.cache(self._load_knowledge)

    @classmethod
    def load(
        cls,
        *,
        model: Folder | None = None,
        kb: Folder | None = None,
        home: Folder | None = None,
        **settings: Any,
    ) -> Self:
        """Takes any setting by its lower-case name. The environment gives those left out."""
        from debatewatch.settings import load_settings

        return cls(load_settings(model=model, kb=kb, home=home, **settings))

    def _load_detector(self, threads: int) -> "Detector":
        from debatewatch.core.models.detector import Detector

        settings = self.settings
        return Detector(
            settings.live_model,
            flags_per_hour=settings.flags_per_hour,
            flag_everyone=settings.flag_everyone,
            threads=threads,
        )

    def _load_evidence(self, version: str | None) -> "EvidenceSource":
        from debatewatch.kb.finder import open_evidence

        given = self.settings
        return open_evidence(
            given.location(), version, country=given.country, check_score=given.check_score
        )

    def _load_knowledge(
        self, embedder: str | None, strategy: str
    ) -> "EvidenceFinder | KnowledgeBase":
        from debatewatch.kb.finder import open_finder
        from debatewatch.kb.indexes import open_index
        from debatewatch.kb.search import STRATEGIES, KnowledgeBase

        given = self.settings
        location = given.location(embedder)
        if strategy == "evidence":
            return open_finder(location, country=given.country, check_score=given.check_score)
        if strategy not in STRATEGIES:
            raise DebatewatchError(
                f"No strategy is named {strategy!r}. Use evidence, {', '.join(STRATEGIES)}."
            )
        return KnowledgeBase(open_index(location), location.embedder, strategy)

    @property
    def detector(self) -> "Detector":
        from debatewatch.core.models.graph import CORES

        return self._detector(CORES)

    @property
    def explainer(self) -> "Explainer":
        from debatewatch.core.explanations.explainer import load_explainer
        from debatewatch.core.models.graph import CORES

        return load_explainer(self.settings.explainer, CORES)

    def _analysis(self, kb_version: str | None, threads: int, workers: int = 1) -> "Analysis":
        from debatewatch.core.analysis import Analysis
        from debatewatch.core.explanations.explainer import load_explainer

        evidence = self._evidence(kb_version) if self.settings.evidence else None
        explainer = load_explainer(self.settings.explainer, threads)
        return Analysis(self._detector(threads), evidence, explainer, workers)

    def analysis(self, kb_version: str | None = None, *, backlog: bool = False) -> "Analysis":
        """For the agents. With a `backlog`, scoring and searching overlap, and split the cores."""
        from debatewatch.core.models.graph import CORES

        split = backlog and self.settings.evidence
        return self._analysis(kb_version, max(1, CORES // 2) if split else CORES)

    def batch_analysis(self) -> "Analysis":
        """For sentences that are all at hand: one on each core."""
        from debatewatch.core.models.graph import CORES

        return self._analysis(None, 1, CORES)

    def second_reader(self) -> "SecondReader | None":
        """A new one for each debate, since it counts its calls. `None` unless `reader` is set."""
        if (given := self.settings).reader is None:
            return None
        from debatewatch.core.second_reader.reader import SecondReader, named_endpoint

        key = given.llm_key.get_secret_value()
        return SecondReader(
            named_endpoint(given.reader, key, given.reader_seconds), given.reader_calls
        )

    def analyze_sentences(
        self, sentences: Iterable[Sentence], *, date: Day, id: str, skip: int = 0
    ) -> Iterator[Result]:
        """A result for each of `read_transcript`'s sentences. The first `skip` are only context."""
        from debatewatch.core.dates import parse_day
        from debatewatch.core.windows import Windower

        day, reader = parse_day(date), self.second_reader()
        windows = itertools.islice(Windower(id, day).windows(sentences), skip, None)
        results = self.batch_analysis().run(windows)
        return reader.read_flags(results, day) if reader else results

    def analyze(
        self,
        source: Source,
        *,
        date: Day | None = None,
        id: str | None = None,
        debate: str | None = None,
        columns: Mapping[str, str] | None = None,
        speakers: Mapping[str, str] | None = None,
        moderators: Iterable[str] = (),
        roles: Mapping[str, str] | None = None,
    ) -> Iterator[Result]:
        """One result for each sentence of a file, or of an archived debate named by its date.

        Evidence is dated before `date`. `debate` picks one from a table of several, `columns` names
        a table's columns by role, `speakers` maps labels to the names to show, and
        `roles` names to roles.
        """
        read = open_transcript(
            source,
            data=self.settings.data,
            date=date,
            debate=debate,
            columns=columns,
            speakers=speakers,
            moderators=moderators,
            roles=roles,
        )
        return self.analyze_sentences(read.sentences(), date=read.date, id=id or read.default_id)

    def analyze_texts(
        self, texts: Iterable[str | tuple[str | None, str]], *, date: Day, id: str = "texts"
    ) -> list[Result]:
        """Strings or (speaker, text) pairs, in the order spoken. Each ends its last sentence."""
        from debatewatch.core.transcripts.findings import Findings
        from debatewatch.core.transcripts.language import check_english
        from debatewatch.core.transcripts.segmenter import segment

        def fragment(number: int, item: object) -> Fragment:
            match item:
                case str():
                    return Fragment(text=item, new_turn=True)
                case [str() | None as speaker, str() as text]:
                    return Fragment(speaker=speaker, text=text, new_turn=True)
            raise DebatewatchError(f"Text {number} is neither a string nor a (speaker, text) pair.")

        given = [texts] if isinstance(texts, str) else texts
        fragments = [fragment(number, item) for number, item in enumerate(given, start=1)]
        check_english([each.text for each in fragments], Findings())
        return list(self.analyze_sentences(segment(fragments), date=date, id=id))

    def search(
        self,
        query: str,
        *,
        before: Day | None,
        strategy: str = "evidence",
        embedder: str | None = None,
    ) -> list[Evidence]:
        """The best five passages dated before that day, or of any date if `None`.

        The default strategy ranks and scores as a debate's evidence is, but hides nothing.
        """
        from debatewatch.core.dates import parse_day

        if not 0 < len(query.strip()) <= MAX_QUERY_CHARACTERS:
            raise DebatewatchError(f"Give a query of 1 to {MAX_QUERY_CHARACTERS:,} characters.")
        day = None if before is None else parse_day(before)
        return self._knowledge(embedder, strategy).search(query, before=day)

    def explain(self, text: str, *, type: str | None = None) -> Explanation:
        """The logic of an argument as a fallacy of that type, or of the likeliest type."""
        from debatewatch.core.explanations.explainer import checked_argument
        from debatewatch.core.explanations.templates import named_type

        argument, kind = checked_argument(text), None if type is None else named_type(type)
        return self.explainer.explain(argument, kind)
