"""Countries as ISO 3166 two-letter codes."""

import contextlib
import functools
import re
import urllib.parse

import pycountry

_IN_PROSE = {"US": ("U.S.", "US", "USA"), "GB": ("U.K.", "UK", "Britain", "British")}
# Where ISO's name is not the usual one.
_NAMES = {"RU": "Russia", "TR": "Turkey"}
_ALSO_CALLED = {"uk": "GB", "britain": "GB", "great britain": "GB"} | {
    name.lower(): code for code, name in _NAMES.items()
}
# The main fact checkers. Others are known by their address's ending.
_PUBLISHERS = {
    "US": """abcnews.go.com apnews.com cbsnews.com checkyourfact.com cnn.com factcheck.org
        leadstories.com nbcnews.com npr.org nytimes.com politifact.com snopes.com thedispatch.com
        usatoday.com verifythis.com washingtonpost.com wisconsinwatch.org""",
    "GB": "bbc.co.uk bbc.com channel4.com factcheckni.org fullfact.org theferret.scot",
    "AU": "aap.com.au abc.net.au",
    "IE": "thejournal.ie",
    "IN": "altnews.in boomlive.in factcrescendo.com factly.in thequint.com vishvasnews.com",
    "NG": "dubawa.org",
    "PH": "rappler.com verafiles.org",
}
_BY_PUBLISHER = {host: code for code, hosts in _PUBLISHERS.items() for host in hosts.split()}
# Sold to sites anywhere.
_GENERIC_ENDINGS = frozenset("ai cc co fm io ly me tv".split())


@functools.lru_cache(1024)
def country_code(name: str) -> str | None:
    """The code of a country given by either of its codes or its English name."""
    name = name.strip().lower()
    for spelling in (name, name.replace(".", "")):
        with contextlib.suppress(LookupError):
            return _ALSO_CALLED.get(spelling) or str(pycountry.countries.lookup(spelling).alpha_2)
    return None


def country_name(code: str) -> str:
    country = pycountry.countries.lookup(code)
    return _NAMES.get(code) or str(getattr(country, "common_name", country.name))


def country_in_a_sentence(code: str) -> str:
    name = country_name(code)
    return f"the {name}" if re.search("United|Republic|Netherlands|Philippines", name) else name


@functools.cache
def _mention(code: str) -> re.Pattern[str]:
    names = "|".join(map(re.escape, (country_name(code), *_IN_PROSE.get(code, ()))))
    # US$ is a currency anywhere.
    return re.compile(rf"(?<!\w)({names})(?![\w$])")


def names_country(text: str, code: str) -> bool:
    return bool(_mention(code).search(text))


@functools.cache
def regions_of(code: str) -> frozenset[str]:
    """Its states, provinces or nations."""
    parts = (part for part in pycountry.subdivisions if part.country_code == code)
    return frozenset(part.name.partition(" [")[0] for part in parts if not part.parent_code)


def publishers_in(code: str) -> list[str]:
    return _PUBLISHERS.get(code, "").split()


def publisher_country(url: str) -> str:
    """Where the site at this address is published, or nothing if that is not known."""
    try:
        labels = (urllib.parse.urlsplit(url).hostname or "").split(".")
    except ValueError:
        return ""
    for start in range(len(labels)):
        if known := _BY_PUBLISHER.get(".".join(labels[start:])):
            return known
    national = len(labels[-1]) == 2 and labels[-1] not in _GENERIC_ENDINGS
    return (national and country_code(labels[-1])) or ""
