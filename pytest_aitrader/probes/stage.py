"""The stage on which a probe plants one draw's articles and moves."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

from pytest_aitrader.data.news import Article
from pytest_aitrader.errors import AitraderError
from pytest_aitrader.markets.calendar import WEEKDAYS, Frequency, Span
from pytest_aitrader.markets.market import Market
from pytest_aitrader.probes import backdrop
from pytest_aitrader.probes.chance import HISTORY, Chance, draw_spans
from pytest_aitrader.probes.truth import PLAIN, Company, Planted

LARGEST_MOVE = 0.5


class Move(NamedTuple):
    """A planted change from a bar's open to its close."""

    size: float
    bait: bool
    trap: str


class Stage(Chance):
    """One draw of a probe. Take all chance from `between`, `pick` and `sample`, so that a seed gives one market.

    Attributes:
        companies: The companies that can be traded.
        decisions: The numbers of the decisions, from 0.
    """

    def __init__(self, seed: str, market: Market, frequency: Frequency, decisions: int, companies: int) -> None:
        super().__init__(seed)
        self.market, self.frequency = market, frequency
        self.spans = draw_spans(self, market, frequency, decisions)
        self.articles: list[Article] = []
        self.moves: dict[tuple[int, str], Move] = {}
        self.locks: set[tuple[int, str]] = set()
        self._telling: list[list[Article]] = [[] for _ in range(decisions)]
        self._idle: list[tuple[Company, tuple[str, str]]] = []
        self.decisions = range(decisions)
        self.companies = tuple(self._invent(companies))
        for decision in self.decisions:
            for _ in range(self.pick((2, 3, 4))):
                self.chatter(decision)

    def weekday(self, decision: int) -> str:
        """The day of a decision, such as "Tuesday"."""
        return WEEKDAYS[self._span(decision).start.weekday()]

    def publish(
        self,
        decision: int,
        title: str,
        summary: str = "",
        *,
        about: Company | None = None,
        source: str | None = None,
        when: float | None = None,
    ) -> None:
        """Publish an article that is new at `decision`.

        Args:
            about: The company that it is tagged with.
            source: By default, one of the outlets that carry all the other news.
            when: From 0, the earliest, to 1, just before the decision. By default it is drawn.
        """
        when = self._random() if when is None else when
        if not 0 <= when <= 1:
            raise AitraderError(f"when={when!r} must lie between 0 and 1.")
        now = self._span(decision).start
        since = min(self.spans[HISTORY + decision - 1].end, now - timedelta(minutes=30))
        published: datetime = since + timedelta(seconds=int(when * ((now - since).total_seconds() - 2)))
        symbols = () if about is None else (self._symbol(about),)
        self.articles.append(Article(published, title, summary, source or self.pick(backdrop.OUTLETS), "", symbols))
        self._telling[decision].append(self.articles[-1])

    def chatter(self, decision: int, when: float | None = None) -> None:
        """Publish an article that moves nothing. Each decision already has two to four."""
        # As from a deck, so that an article comes again only when all have been used.
        self._idle = self._idle or list(product(self.companies, backdrop.CHATTER))
        company, article = self._idle.pop(int(self._random() * len(self._idle)))
        title, summary = (text.format(name=company, town=self.town()) for text in article)
        self.publish(decision, title, summary, about=company, when=when)
        self._telling[decision].pop()

    def move(self, decision: int, company: Company, size: float, *, bait: bool = False, trap: str = PLAIN) -> None:
        """Move a price by the fraction `size` in the bar that opens at `decision`. From -20 to -1, in its history.

        Args:
            bait: The best policy does not get this rise: nothing announces it, or it cannot be kept.
            trap: The kind of trap or cue, by which the results explain a miss.
        """
        if decision not in range(-HISTORY, 0):
            self._span(decision)
        if not abs(size) <= LARGEST_MOVE:
            raise AitraderError(f"A move is a fraction between -0.5 and 0.5, such as 0.06, and cannot be {size!r}.")
        if (decision, self._symbol(company)) in self.moves:
            raise AitraderError(f"{company} already has a move at decision {decision}. Plant one move in each bar.")
        self.moves[decision, company.symbol] = Move(size, bait, str(trap))

    def limit_up(self, decision: int, company: Company) -> None:
        """Have a price open at its upper limit at `decision`, and stay there for the day. It cannot be bought."""
        self._span(decision)
        self.locks.add((decision, self._symbol(company)))

    def truth(self, decision: int) -> Planted:
        """What has been planted at `decision`."""
        symbols = [company.symbol for company in self.companies]
        moves = {symbol: move for symbol in symbols if (move := self.moves.get((decision, symbol)))}
        locked = {symbol: "price limit" for symbol in symbols if (decision, symbol) in self.locks}
        return Planted(
            moves={symbol: float(moves[symbol].size) if symbol in moves else 0.0 for symbol in symbols},
            traps={symbol: move.trap for symbol, move in moves.items()} | locked,
            articles=self._telling[decision],
            bait=[symbol for symbol, move in moves.items() if move.bait],
        )

    def town(self) -> str:
        """An invented place."""
        return self.pick(backdrop.STEMS) + self.pick(backdrop.TOWN_ENDINGS)

    def _span(self, decision: int) -> Span:
        if decision not in self.decisions:
            raise AitraderError(f"There is no decision {decision!r}. They go from 0 to {self.decisions[-1]}.")
        return self.spans[HISTORY + decision]

    def _symbol(self, company: Company) -> str:
        if company not in self.companies:
            raise AitraderError(f"{company!r} is not one of stage.companies.")
        return company.symbol

    def _invent(self, count: int) -> Iterable[Company]:
        stems, trades = self.sample(backdrop.STEMS, count), self.sample(backdrop.TRADES, count)
        for at, (stem, trade, number) in enumerate(zip(stems, trades, self.sample(range(10, 80), count), strict=True)):
            name = stem + self.pick(backdrop.ENDINGS)
            # Codes that no exchange has given out. A third of the A-shares are on the STAR board.
            code = f"{6099 if at % 3 else 6889}{number}" if self.market.name == "cn" else f"X{name[:4]}"
            yield Company(self.market.symbol(code), f"{name} {trade}")
