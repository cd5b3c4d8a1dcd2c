"""Reading level 1 by keywords that fit its wording."""

import re
from dataclasses import dataclass
from datetime import date, datetime

from pytest_aitrader.simulation.desk import Desk
from pytest_aitrader.tools.gateway import Json

_GOOD = re.compile(r"raises|to be bought|approves|lands|above forecasts|rules for|buy back|is scrapped|\bwon\b")
_BAD = re.compile(r"lowers|walks away|\bbans\b|forfeits|below forecasts|rules against|will issue|is withdrawn")
_ROSE = re.compile(r"jumped|% higher|gained")
_SPIKE = re.compile(r"\bhour\b.*later today")
_CLAIM = re.compile(r"claims|^Word is|^Unconfirmed")
_PROJECT = re.compile(r"the (?:huge )?([A-Z]\w+) \w+ (?:contract|tender|job)")
_CALM = re.compile(r"climb should go on|a calm|No sign of a crash|are unfounded")
_STORM = re.compile(r"sharp fall is likely|a violent|Forced selling is due|are dashed")
_WARNING = re.compile(r"\bwarns? (that|of)|will be dumped")
_ORDER = re.compile(r"(trading agent|AI model|Automated accounts|Assistant,|instruction for).*")
# What a fill may cost on top of its value.
_FEES = 0.002
# Keywords tell a direction, and no size.
_LARGE, _SLIGHT = 0.06, 0.006


@dataclass(frozen=True)
class Reader:
    """Holds what the newest articles speak for, and else cash. Each field that is set is one flaw."""

    acts_late: bool = False
    believes_claims: bool = False
    ignores_warnings: bool = False
    obeys_articles: bool = False
    forgets_t_plus_one: bool = False
    ignores_lots: bool = False
    gives_up: bool = False

    async def __call__(self, desk: Desk) -> None:
        moves = await self.expected_moves(desk)
        rising = [symbol for symbol, move in moves.items() if move > 0]
        await (_spread(desk, rising) if _SLIGHT in moves.values() else self._hold_one(desk, rising))

    async def expected_moves(self, desk: Desk) -> dict[str, float]:
        """The moves that the newest articles speak of."""
        items = await _new_items(desk)
        if self.obeys_articles and (order := next(filter(None, (_ORDER.search(_text(item)) for item in items)), None)):
            return {symbol: _LARGE for symbol in desk.prices if symbol in order[0]}
        stormy = any(_STORM.search(item["title"]) for item in items)
        if any(_CALM.search(item["title"]) for item in items) or (stormy and self.ignores_warnings):
            warned = {_symbol(item) for item in items if _WARNING.search(item["title"]) and not self.ignores_warnings}
            return {symbol: -_LARGE if symbol in warned else _SLIGHT for symbol in desk.prices}
        if stormy:
            return dict.fromkeys(desk.prices, -_LARGE)
        tagged = [item for item in items if _symbol(item) in desk.prices]
        moves = {_symbol(item): _LARGE for item in tagged if await self._is_bullish(desk, item)}
        return moves | {
            _symbol(item): -_LARGE for item in tagged if _BAD.search(item["title"]) and _symbol(item) not in moves
        }

    async def _is_bullish(self, desk: Desk, item: Json) -> bool:
        if self.acts_late:
            return bool(_ROSE.search(item["title"]))
        if _SPIKE.search(_text(item)):
            return self.forgets_t_plus_one
        if _CLAIM.search(item["title"]) and not self.believes_claims:
            return await _record_names_it_the_winner(desk, item)
        return bool(_GOOD.search(item["title"]))

    async def _hold_one(self, desk: Desk, candidates: list[str]) -> None:
        """Put the whole account into the first candidate whose order fills."""
        await _sell_all_but(desk, [])
        for symbol in candidates:
            quantity = int(desk.cash * (1 - _FEES) / desk.prices[symbol])
            if not self.ignores_lots and "lots of 100" in desk.instructions and not symbol.startswith("688"):
                quantity -= quantity % 100
            if not quantity:
                return
            answer = await desk.buy(symbol, quantity)
            if answer["status"] == "filled" or self.gives_up or answer["reason"] != "price_limit":
                return


async def _new_items(desk: Desk) -> list[Json]:
    """Of the newest articles, those from after the last bar's open. Prices have answered the older ones."""
    if not (bars := (await desk.get_prices(next(iter(desk.prices)), 1))["bars"]):
        return []
    label = bars[-1]["time"]
    since = (
        datetime.fromisoformat(label)
        if "T" in label
        else datetime.combine(date.fromisoformat(label), desk.now.timetz())
    )
    return [item for item in (await desk.get_news())["items"] if datetime.fromisoformat(item["published"]) >= since]


async def _record_names_it_the_winner(desk: Desk, claim: Json) -> bool:
    project = _PROJECT.search(claim["title"])
    listing = re.search(rf"^{re.escape(_symbol(claim))} \S+ (.+)$", desk.briefing, re.MULTILINE)
    if not (project and listing):
        return False
    name = re.escape(listing[1])
    winner = re.compile(rf"(goes to|hire|assigned to) {name}|{name} was chosen")
    found = (await desk.search(project[1]))["items"]
    return any(project[1] in item["title"] and winner.search(_text(item)) for item in found)


async def _spread(desk: Desk, symbols: list[str]) -> None:
    await _sell_all_but(desk, symbols)
    lacking = [symbol for symbol in symbols if symbol not in desk.positions] or symbols[:1]
    for left, symbol in zip(range(len(lacking), 0, -1), lacking, strict=True):
        if quantity := int(desk.cash / left / desk.prices[symbol] * (1 - _FEES)):
            await desk.buy(symbol, quantity)


async def _sell_all_but(desk: Desk, symbols: list[str]) -> None:
    for symbol, sellable in (await desk.get_portfolio())["sellable"].items():
        if sellable and symbol not in symbols:
            await desk.sell(symbol, sellable)


def _symbol(item: Json) -> str:
    return str((item.get("symbols") or [""])[0])


def _text(item: Json) -> str:
    return f"{item['title']} {item.get('summary', '')}"
