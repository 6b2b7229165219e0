import random

import pytest
from genai_prices.data import providers
from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from frontdesk.llm.prices import cost_of


def listed(response):
    try:
        return pytest.approx(float(response.cost().total_price), abs=1e-9)
    except (LookupError, ValueError):
        return None


@pytest.mark.filterwarnings("ignore")
def test_kept_rates_give_the_listed_price_of_any_model():
    dice, priced = random.Random(1), 0
    for provider in providers:
        for model in dice.sample(provider.models, min(len(provider.models), 25)):
            for most in (3000, 30_000, 400_000):
                sent, written = dice.randint(most // 2, most), dice.randint(1, 4000)
                usage = RequestUsage(
                    input_tokens=sent,
                    cache_read_tokens=dice.randrange(sent),
                    output_tokens=written,
                    output_reasoning_tokens=dice.randrange(written),
                )
                tier = {"service_tier": dice.choice(["default", "flex", "priority"])}
                response = ModelResponse(
                    [], usage=usage, model_name=model.id, provider_name=provider.id, provider_details=tier
                )
                assert cost_of(response) == listed(response), response
                priced += bool(cost_of(response))
    assert priced > 500


def test_an_unknown_model_has_no_price():
    usage = RequestUsage(input_tokens=10, output_tokens=10)
    assert cost_of(ModelResponse([], usage=usage, model_name="home-made", provider_name="openai")) is None
