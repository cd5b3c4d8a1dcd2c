"""Resting orders, shorts, a cadence and notes, for each kind of agent and through each way of running."""

import re
from datetime import date
from zoneinfo import ZoneInfo

import pytest

from tests.model_server import Refusal, call
from tests.runner.test_wall_clock import live, standins  # noqa: F401

ALL_ON = "Rules(orders=['limit', 'stop'], short=True, impact=0.01)"


def declare(project, rules=ALL_ON, **more):
    """`project.scenario` spells values, and the rules must be code."""
    path = project.scenario(rules="RULES", **more)
    path.write_text(path.read_text().replace("'RULES'", rules))


def books(project):
    return [project.only_run[key] for key in ("orders", "equity", "adjustments", "positions")]


def trader(ask):
    """Shorts the second symbol behind a stop, bids for the first, and replaces a bid that is far off."""
    (one, price), (other, its_price) = ask.prices.items()
    count = int((re.search(r"decision (\d+)", ask.briefing) or [0, 0])[1]) + 1
    calls = [
        call("sell", symbol=other, quantity=2),
        call("place_order", side="buy", symbol=other, quantity=2, stop=its_price * 1.5),
        call("place_order", side="buy", symbol=one, quantity=1, limit=price * 0.995),
        call("cancel_order", id=1),
        call("leave_note", text=f"decision {count} on {one}"),
    ]
    return "Done." if ask.turn else calls


@pytest.mark.parametrize("mask", [False, True])
def test_a_model_uses_all_of_it_through_resume_and_a_tape(project, model_server, mask):
    declare(project, start="2025-03-04", every=2, notes=True, mask=mask)
    model_server.script, model = trader, ("--aitrader-model", model_server.name)
    project.run(*model).assert_outcomes(passed=1)
    whole, run, second = books(project), project.only_run, model_server.requests[2].briefing
    factors = {each["symbol"]: each["factor"] for each in run["mask"]["symbols"].values()} if mask else {}
    shown = sorted(held / factors.get(symbol, 1) for symbol, held in run["positions"].items())
    assert (len(run["decisions"]), len(run["equity"]), shown) == (2, 5, pytest.approx([-4, 2]))
    assert {order["status"] for order in run["orders"]} == {"filled", "cancelled", "open"}
    assert re.search(r"order 2 filled: buy 1 \w+ at", second)
    assert run["decisions"][0]["note"] in second
    assert not mask or not re.search("AAA|BBB|2025", str([ask.messages for ask in model_server.requests]))

    asked = len(model_server.requests)
    model_server.script = lambda ask: Refusal(400) if len(model_server.requests) == asked + 4 else trader(ask)
    project.run(*model).assert_outcomes(failed=1)
    for flags in (["--aitrader-resume", "--aitrader-record"], ["--aitrader-replay"]):
        project.run(*model, *flags).assert_outcomes(passed=1)
        assert (books(project), len(model_server.requests)) == (whole, asked + 5)


AGENTS = """
    from pathlib import Path

    from mcp import Client

    async def direct(desk):
        await desk.place_order("buy", "AAA", 1, limit=desk.prices["AAA"] - 0.5)
        await desk.sell("BBB", 1)
        await desk.leave_note(desk.note + "x")

    async def over_mcp(desk):
        async with Client(desk.mcp_url) as client:
            limit = desk.prices["AAA"] - 0.5
            await client.call_tool("place_order", {"side": "buy", "symbol": "AAA", "quantity": 1, "limit": limit})
            await client.call_tool("sell", {"symbol": "BBB", "quantity": 1})
            await client.call_tool("leave_note", {"text": desk.note + "x"})

    async def bidder(desk):
        if not desk.memory:
            await desk.place_order("buy", "AAPL", 1, limit=float(Path("limit").read_text()))
            await desk.place_order("buy", "AAPL", 2, limit=1)
            await desk.cancel_order(2)
            assert not Path("broken").exists()
        elif Path("cancel").exists():
            await desk.cancel_order(1)
        desk.memory["seen"] = True

    async def reckless(desk):
        await desk.sell("AAA", desk.max_quantity("sell", "AAA"))
"""


def test_python_agents_and_mcp_clients_get_the_same(project):
    project.write("mine.py", AGENTS)
    declare(project, start="2025-03-04", notes=True)

    project.run(
        "--aitrader-agent=mine:direct", "--aitrader-agent=mine:over_mcp", "--aitrader-agent=momentum"
    ).assert_outcomes(passed=3)

    direct, over_mcp, rule = project.results["runs"]
    assert direct["orders"] == over_mcp["orders"]
    assert (direct["positions"], over_mcp["decisions"][-1]["note"]) == ({"AAA": 4, "BBB": -4}, "xxxx")
    assert rule["metrics"]["short_exposure"] == 0


def test_a_wiped_out_run_completes_fails_its_gate_and_resumes(project):
    project.write("mine.py", AGENTS)
    declare(project, start="2025-03-04", gates=["cumulative_return > -50%"])
    prices = project.path / "prices.csv"
    squeeze = {"103,105,102,104": "250,260,240,255", "104,106,103,105": "255,260,250,251"}
    prices.write_text(
        re.sub(
            "|".join(squeeze),
            lambda found: squeeze[found[0]],
            prices.read_text().replace("102,104,101,103", "102,150,101,150"),
        )
    )

    for again in ([], ["--aitrader-resume"]):
        project.run("--aitrader-agent=mine:reckless", "--aitrader-html=r.html", *again).assert_outcomes(
            passed=1, failed=1
        )
        assert project.only_run["metrics"]["cumulative_return"] == -1


@pytest.fixture
def bidding(live):  # noqa: F811
    live.zone, live.who = ZoneInfo("America/New_York"), ["--aitrader-agent=mine:bidder"]
    live.project.write("mine.py", AGENTS)
    declare(live.project, start="2025-03-06", end="2025-03-10", data=None, universe=["AAPL"], cash=1e6)
    live.visit("03-05 20:00")
    return live


def bar_of(live, day):  # noqa: F811
    from pytest_aitrader.markets import US

    live.clock.move_to(live.at("03-20").timestamp())
    return live.world.bars(US, "AAPL", "1d", date(2025, 3, day), date(2025, 3, day))[0]


def test_on_the_wall_clock_no_price_from_before_an_order_fills_it(bidding):
    bar = bar_of(bidding, 6)
    bidding.project.write("limit", str((bar.low + bar.close) / 2))
    bidding.world.quotes = {"AAPL": bar.high}
    broken = bidding.project.write("broken", "")
    assert bidding.visit("03-06 15:00").ret == 1
    broken.unlink()
    bidding.project.write("mine.py", AGENTS.replace("if not desk.memory:", "if desk.now.day == 6:"))
    bidding.visit("03-06 15:10")
    bidding.visit("03-06 17:00")
    assert [(order["id"], order["status"]) for order in bidding.run["orders"]] == [(1, "open"), (2, "cancelled")]

    # The next quote is through the limit, so it is too late to cancel.
    bidding.world.quotes = {"AAPL": bar.low / 1.05}
    bidding.project.write("cancel", "")
    bidding.visit("03-07 11:00")
    assert (bidding.fills, bidding.run["orders"][-1]["price"]) == ([("03-07T11:00", 1)], (bar.low + bar.close) / 2)


def test_on_the_wall_clock_a_bar_that_arrives_late_fills_nothing(bidding):
    bar = bar_of(bidding, 6)
    bidding.project.write("limit", str(bar.close * 1.05))
    bidding.world.quotes = {"AAPL": bar.close * 1.1}
    bidding.visit("03-06 15:00")
    bidding.world.nulls["AAPL"] = {date(2025, 3, 6)}
    bidding.project.write("cancel", "")
    bidding.visit("03-07 11:00")
    bidding.world.nulls.clear()

    bidding.visit("03-10 16:30").assert_outcomes(passed=1)

    assert [order["status"] for order in bidding.run["orders"]] == ["cancelled"] * 2


def test_hong_kong_runs_from_yahoo_and_on_the_wall_clock_with_a_cadence(live):  # noqa: F811
    live.zone, live.who = ZoneInfo("Asia/Hong_Kong"), ["--aitrader-agent=equal-weight"]
    live.project.scenario(market="hk", start="2025-03-06", end="2025-03-10", data=None, universe=["700", "5"], every=2)
    for when in ("03-06 09:00", "03-06 12:30", "03-06 13:05", "03-07 10:00", "03-10 10:00"):
        live.visit(when).assert_outcomes(skipped=1)

    live.visit("03-10 17:00").assert_outcomes(passed=1)

    assert [decision["time"][5:16] for decision in live.run["decisions"]] == ["03-06T13:05", "03-10T10:00"]
    assert (live.run["positions"]["0005.HK"] % 400, len(live.run["equity"]), live.run["currency"]) == (0, 4, "HKD")
