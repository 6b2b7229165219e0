"""What a response cost. pydantic-ai's price list decides; its rates are kept, as asking takes a tenth of a turn."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from frontdesk.core.clock import MINUTE

_LONGEST = 30_000
"""In input tokens. Some models charge more for each token of a longer prompt."""
_SAMPLE = {"input_tokens": 2000, "cache_read_tokens": 0, "output_tokens": 2000, "output_reasoning_tokens": 0}


def cost_of(response: ModelResponse) -> float | None:
    """In US dollars. None if the price is not known."""
    counts = {name: count for name, count in vars(response.usage).items() if count and name != "details"}
    try:
        if counts.keys() - _SAMPLE.keys() or not 0 < response.usage.input_tokens <= _LONGEST:
            return _listed(response)
        terms = tuple(each for each in (response.provider_details or {}).items() if isinstance(each[1], str))
        seller = response.provider_name, response.provider_url, response.pricing_provider
        fee, rates = _rates(response.model_name, *seller, terms, response.timestamp.timestamp() // MINUTE)
    except (LookupError, ValueError):
        return None
    return float(round(fee + sum(rates[name] * count for name, count in counts.items()), 12))


@lru_cache(64)
def _rates(
    model: str, provider: str, url: str, pricing: str, terms: tuple[tuple[str, str], ...], minute: float
) -> tuple[float, dict[str, float]]:
    """The price of a request, and of one more token of each kind. Some change with the time of day."""
    sample = ModelResponse(
        [],
        model_name=model,
        provider_name=provider,
        provider_url=url,
        pricing_provider=pricing,
        provider_details=dict(terms),
        timestamp=datetime.fromtimestamp(minute * MINUTE, UTC),
    )

    def price(**more: int) -> float:
        counts = {name: count + more.get(name, 0) for name, count in _SAMPLE.items()}
        return _listed(replace(sample, usage=RequestUsage(details={}, **counts)))

    base = price()
    rates = {name: (price(**{name: 1000}) - base) / 1000 for name in _SAMPLE}
    return base - sum(rates[name] * count for name, count in _SAMPLE.items()), rates


def _listed(response: ModelResponse) -> float:
    return float(response.cost().total_price)
