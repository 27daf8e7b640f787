"""Sending a model through a campaign."""

import math
import threading
from contextlib import ExitStack
from decimal import Decimal

from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.machines.chat_reader import ChatReader
from crowdtally.machines.forms import form_for
from crowdtally.machines.outcome import Outcome
from crowdtally.machines.reader import Reader
from crowdtally.machines.shift import Limits, Shift
from crowdtally.machines.site import Site
from crowdtally.machines.usage import Prices
from crowdtally.services.chat import Chat

_MOST_AT_ONCE = 32
"""The most leases that a campaign lets one worker hold."""


def work(
    link: str,
    *,
    model: str | None = None,
    url: str | None = None,
    tagger: StrPath | None = None,
    limit: int | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
    max_cost: float | None = None,
    concurrency: int = 4,
    temperature: float = 0,
    max_tokens: int = 4096,
    timeout: float = 600,
) -> Outcome:
    """Send a chat model or a tagger through a campaign, as one worker. Call it again to resume.

    Any key for the chat server comes from the environment variable `CROWDTALLY_CHAT_KEY`.

    Args:
        link: The campaign's link for models, or any link for workers.
        model: A chat model's name at the server.
        url: The address of an OpenAI-compatible API, which usually ends in `/v1`.
        tagger: A saved tagger, in place of `model` and `url`.
        limit: The most items to take in this run, with training and skipped ones.
        input_price: What a million tokens of input cost, in the campaign's currency.
        output_price: The same for output.
        max_cost: Take no further item once this run has cost so much.
        concurrency: The most items that a chat model has in hand.
        max_tokens: The most tokens in a reply, with any thinking.
        timeout: The seconds to wait for a reply.

    Returns:
        Its `readings`, `skipped`, `usage`, `cost` and `ending`. It prints as a summary.
    """
    _check_choice(model, url, tagger)
    _check_range("--limit", limit, 1)
    _check_range("--concurrency", concurrency, 1, _MOST_AT_ONCE)
    _check_range("--temperature", temperature, 0, 2)
    _check_range("--max-tokens", max_tokens, 1)
    _check_range("--timeout", timeout, 0.01, 86_400)
    prices = _prices(input_price, output_price, max_cost, tagger)
    cost = None if max_cost is None else _money("--max-cost", max_cost)
    stop = threading.Event()
    with ExitStack() as connections:
        site = connections.enter_context(Site(link, stop))
        about = site.describe()
        reader: Reader
        if model and url:
            settings = {"temperature": temperature, "max_tokens": max_tokens}
            chat = connections.enter_context(Chat(url, model, settings, timeout, stop))
            reader = ChatReader(chat, about, site.picture)
        else:
            from crowdtally.machines.tagger_reader import TaggerReader  # Numba is slow to import.

            assert tagger is not None
            reader, concurrency = TaggerReader(tagger, about), 1
        limits = Limits(limit, cost, concurrency)
        return Shift(site, reader, form_for(about), limits, prices, stop).run()


def _check_choice(model: str | None, url: str | None, tagger: StrPath | None) -> None:
    if bool(tagger) == bool(model or url):
        remedy = "Give either --model and --url, or --tagger."
        raise InputError("It is not clear which model is to work.", remedy)
    if model and not url:
        remedy = "Give its server's, such as http://localhost:8080/v1, with --url."
        raise InputError("A chat model has no default address.", remedy)
    if url and not model:
        raise InputError("The model has no name.", "Give its name at the server with --model.")


def _prices(
    input_price: float | None,
    output_price: float | None,
    max_cost: float | None,
    tagger: StrPath | None,
) -> Prices | None:
    if input_price is None and output_price is None and max_cost is None:
        return None
    if tagger:
        raise InputError("A tagger uses no tokens.", "Leave out the prices and --max-cost.")
    if input_price is None or output_price is None:
        remedy = "Give both --input-price and --output-price, for a million tokens."
        raise InputError("A cost needs two prices.", remedy)
    return Prices(_money("--input-price", input_price), _money("--output-price", output_price))


def _money(option: str, amount: float) -> Decimal:
    _check_range(option, amount, 0)
    return Decimal(str(amount))


def _check_range(option: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not (math.isfinite(value) and low <= value <= high):
        allowed = f"{low:,} or more" if math.isinf(high) else f"from {low:,} to {high:,}"
        raise InputError(f"{value} is out of range.", f"Give {allowed}.", source=option)
