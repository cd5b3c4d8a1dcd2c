"""The reading of `--aitrader-model` and `--aitrader-agent`. inspect-ai is imported only where it is needed."""

import calendar
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from pytest_aitrader.agents.built_in import BUILT_IN
from pytest_aitrader.agents.prices import at_rates, list_price
from pytest_aitrader.agents.settings import unsafe_texts
from pytest_aitrader.agents.spec import AgentSpec, Listing, agent_spec, load_agent, read_prompt
from pytest_aitrader.errors import AitraderError, unknown
from pytest_aitrader.text import keep_secret, one_line

OWN_KEYS = ("model", "label", "agent", "prompt", "base_url", "price", "cutoff", "baseline", "model_args")
PRICE_KEYS = ("input", "output", "input_cache_read", "input_cache_write")
DEEPEST = 20
_SECRET = re.compile(
    r"api[-_]?key|secret|password|authorization|headers|^(auth|access|api|bearer|hf)?[-_]?token$", re.IGNORECASE
)


def parse_specs(
    models: Sequence[str | Mapping[str, Any]], agents: Sequence[Any], prompt: str | None, root: Path, here: Path
) -> list[AgentSpec]:
    """Everyone who trades. Agents are imported from `root`; a prompt's path is relative to `here`."""
    specs = [_model_spec(model, prompt, root, here) for model in models]
    text = read_prompt(prompt, here)
    # An object need not be hashable.
    distinct = {agent.strip() if isinstance(agent, str) else id(agent): agent for agent in agents}
    specs += [agent_spec(key if isinstance(key, str) else agent, text, root) for key, agent in distinct.items()]
    labels = [spec.label for spec in specs]
    if twice := next((spec for spec in specs if labels.count(spec.label) > 1), None):
        fix = "'{model: …, label: …}'" if twice.model else "give one of the objects another `__name__`"
        raise AitraderError(f"Two agents are called {twice.label!r}. Tell them apart: {fix}.")
    return specs


def listing(model: str) -> Listing:
    """A model's price and cutoff. inspect-ai often has only the cutoff's month, so that month's last day is taken."""
    from pytest_aitrader.integrations.inspect.private import exact_model_info

    # A router such as openrouter/PROVIDER/MODEL puts its own name first.
    info = exact_model_info(model) or exact_model_info(model.partition("/")[2])
    cutoff = info.knowledge_cutoff_date if info else None
    price = at_rates(info.cost.model_dump()) if info and info.cost else list_price(model)
    return Listing(price, cutoff and month_end(cutoff))


def _model_spec(entry: str | Mapping[str, Any], prompt: str | None, root: Path, here: Path) -> AgentSpec:
    given = _mapping(entry)
    model = given.get("model")
    if not isinstance(model, str) or not model.strip():
        raise AitraderError("The model's name is empty. Give one as PROVIDER/MODEL, or leave the option out.")
    model = model.strip()
    if "/" not in model.strip("/"):
        fix = f"For that agent, use --aitrader-agent {model}" if model in BUILT_IN else f"Write PROVIDER/{model}"
        raise AitraderError(f"The model {model!r} names no provider, such as openai. {fix}.")
    words = {key: None if given.get(key) is None else str(given[key]) for key in OWN_KEYS}
    agent, target = load_agent(given["agent"], root) if given.get("agent") else (None, None)
    if agent in BUILT_IN:
        raise AitraderError(f"The built-in agent {agent!r} uses no model. Run it with --aitrader-agent {agent}.")
    if not isinstance(given.get("model_args", {}), dict):
        raise AitraderError("model_args must be a mapping, such as {device: cpu}.")
    return AgentSpec(
        label=one_line(words["label"] or "") or (f"{agent} on {model}" if agent else model),
        model=model,
        agent=agent,
        target=target,
        by_name=isinstance(given.get("agent") or "", str),
        prompt=read_prompt(words["prompt"] or prompt, here),
        base_url=words["base_url"],
        price=_price(given["price"]) if "price" in given else None,
        cutoff=_cutoff(words["cutoff"]) if words["cutoff"] else None,
        baseline=words["baseline"],
        generation=_generation({key: value for key, value in given.items() if key not in OWN_KEYS}),
        model_args=given.get("model_args", {}),
        listing=cache(partial(listing, model)),
    )


def _mapping(entry: str | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(entry, str) and not (entry.lstrip().startswith("{") or ": " in entry):
        return {"model": entry}
    if not isinstance(entry, str | dict):
        raise AitraderError(f"A model is a name such as 'openai/gpt-5', or a dict, and not a {type(entry).__name__}.")
    import yaml

    example = "Write it as '{model: PROVIDER/MODEL, label: rc2}', with a space after each colon."
    try:
        given = yaml.safe_load(entry) if isinstance(entry, str) else entry
    except (yaml.YAMLError, ValueError, RecursionError):
        raise AitraderError(f"The model's mapping is not valid YAML or JSON. {example}") from None
    if not isinstance(given, dict) or "model" not in given:
        raise AitraderError(f"The model's mapping has no 'model'. {example}")
    _refuse_secrets({key: value for key, value in given.items() if key != "extra_headers"})
    for text in unsafe_texts(
        {key: given.get(key) for key in ("extra_headers", "extra_body", "model_args", "base_url")}
    ):
        keep_secret(text)
    return given


def _refuse_secrets(value: Any, depth: int = DEEPEST) -> None:
    if not depth:
        raise AitraderError(f"The model's mapping is nested more than {DEEPEST} deep. Flatten it.")
    for key in value if isinstance(value, dict) else ():
        if _SECRET.search(str(key)):
            raise AitraderError(
                f"The model's mapping holds {key!r}, and commands end up in logs. "
                "Put a key in the provider's environment variable, and headers in extra_headers."
            )
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _refuse_secrets(inner, depth - 1)


def _generation(settings: dict[str, Any]) -> dict[str, Any]:
    if not settings:
        return {}
    from inspect_ai.model import GenerateConfig
    from pydantic import ValidationError

    for key in settings:
        if key not in GenerateConfig.model_fields:
            raise unknown("model setting", key, [*OWN_KEYS, *GenerateConfig.model_fields])
    try:
        return GenerateConfig.model_validate(settings).model_dump(mode="json", include=set(settings))
    except ValidationError as error:
        first = error.errors()[0]
        raise AitraderError(f"The model setting {first['loc'][0]} is wrong: {first['msg']}.") from None


def _price(given: Any) -> dict[str, float]:
    rates: Any = dict(zip(PRICE_KEYS, given, strict=False)) if isinstance(given, list) else given
    if type(given) in (int, float):
        rates = {"input": given, "output": given}
    if not (
        isinstance(rates, dict)
        and {"input", "output"} <= rates.keys() <= set(PRICE_KEYS)
        and all(type(rate) in (int, float) and 0 <= rate < math.inf for rate in rates.values())
    ):
        raise AitraderError(f"Cannot read price: {given!r}. Give USD per million tokens: {{input: 1.25, output: 10}}.")
    return {key: float(rates[key if key in rates else "input"]) for key in PRICE_KEYS}


def _cutoff(text: str) -> date:
    """The last day that the model may know of. A month means its last day."""
    try:
        return month_end(date.fromisoformat(f"{text}-01")) if len(text) == len("2025-01") else date.fromisoformat(text)
    except ValueError:
        raise AitraderError(f"Cannot read cutoff: {text!r}. Write it as 2025-01-31 or 2025-01.") from None


def month_end(day: date) -> date:
    """The last day of the month that holds `day`."""
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])
