"""Countries as ISO 3166 two-letter codes."""

import contextlib
import functools
import urllib.parse

import pycountry

_ALSO_CALLED = {"uk": "GB", "britain": "GB", "great britain": "GB", "russia": "RU", "turkey": "TR"}
# Fact checkers whose address does not end in their country's code.
_PUBLISHERS = {
    "US": """abcnews.go.com apnews.com cbsnews.com checkyourfact.com cnn.com factcheck.org
        leadstories.com nbcnews.com npr.org nytimes.com politifact.com snopes.com thedispatch.com
        usatoday.com verifythis.com washingtonpost.com wisconsinwatch.org""",
    "GB": "bbc.com channel4.com factcheckni.org fullfact.org theferret.scot",
    "IN": "factcrescendo.com thequint.com vishvasnews.com",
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
    return str(getattr(country, "common_name", country.name))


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
