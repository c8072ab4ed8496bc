"""User-defined learners, loaded from a file or from a package's entry point."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any
lazy from importlib.metadata import entry_points

from mazebench.algorithms.spec import AlgorithmSpec, PluginSource
from mazebench.algorithms.user_agent import Agent, UserAgentSettings, wrap_user_errors
from mazebench.core.errors import InputError
lazy from mazebench.algorithms.user_learner import UserAgentLearner

ENTRY_POINT_GROUP = "mazebench.algorithms"


def load_specs(source: PluginSource) -> list[AlgorithmSpec]:
    """Execute `source`, and return an AlgorithmSpec for each Agent that it defines."""
    with wrap_user_errors(source.filename):
        return [
            _create_spec(agent, name, partial(_create_learner_from_source, source, name), source)
            for name, agent in _load_agent_classes(source).items()
        ]


def _load_agent_classes(source: PluginSource) -> dict[str, type[Agent]]:
    module_name = f"mazebench_own_{Path(source.filename).stem}"
    module = module_from_spec(
        ModuleSpec(module_name, SourceFileLoader(module_name, source.filename))
    )
    module.__file__, sys.modules[module.__name__] = source.filename, module
    exec(compile(source.code, source.filename, "exec"), vars(module))
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    agents = [
        candidate
        for candidate in classes
        if issubclass(candidate, Agent) and candidate.__module__ == module.__name__
    ]
    if not agents:
        raise InputError("there is no class in it that derives from mazebench.Agent")
    concrete = [agent for agent in agents if not inspect.isabstract(agent)]
    by_name: dict[str, type[Agent]] = {}
    for agent in concrete or agents:
        if (other := by_name.setdefault(name := _get_agent_name(agent), agent)) is not agent:
            raise InputError(
                f'{other.__name__} and {agent.__name__} are both named "{name}"; '
                "give each its own `name` attribute"
            )
    return by_name


def _create_learner_from_source(source: PluginSource, name: str, *arguments: Any) -> object:
    """Execute `source` again for each run, so that runs share no global state."""
    with wrap_user_errors(source.filename):
        agent = _load_agent_classes(source)[name]
    return _create_learner(agent, source.filename, *arguments)


@cache
def get_installed_plugins() -> dict[str, AlgorithmSpec]:
    """Return the entry-point plugins by name. One that fails to load becomes a placeholder."""
    specs = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        name = entry_point.name.lower()
        try:
            with wrap_user_errors(entry_point.value):
                if name in specs:
                    raise InputError(f'another installed package also has a learner "{name}"')
                agent = entry_point.load()
                specs[name] = _create_spec(
                    agent, name, partial(_create_learner, agent, inspect.getfile(agent))
                )
        except InputError as error:
            specs[name] = create_placeholder(name, str(error))
    return specs


@cache
def create_placeholder(name: str, load_error: str) -> AlgorithmSpec:
    """Return a spec for the unloaded learner `name`, which reports `load_error` if selected."""
    return AlgorithmSpec(
        name,
        name,
        "It is not loaded.",
        UserAgentSettings.create_subclass(name, load_error),
        "",
        is_plugin=True,
    )


def _get_agent_name(agent: type[Agent]) -> str:
    """Return the `name` of `agent`, or its class name in kebab case: `DoubleQ` is `double-q`."""
    dashed = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", agent.__name__)
    return str(vars(agent).get("name") or dashed).lower()


def _create_spec(
    agent: type[Agent],
    name: str,
    learner: Callable[..., object],
    source: PluginSource | None = None,
) -> AlgorithmSpec:
    if not (isinstance(agent, type) and issubclass(agent, Agent)):
        raise InputError("not a class that derives from mazebench.Agent")
    if missing := ", ".join(sorted(agent.__abstractmethods__)):
        raise InputError(f"{agent.__name__} lacks these methods: {missing}")
    summary = (agent.__doc__ or "A learner of your own.").strip().partition("\n")[0]
    settings = UserAgentSettings.create_subclass(name, agent)
    return AlgorithmSpec(name, name, summary, settings, learner, is_plugin=True, source=source)


def _create_learner(*arguments: Any) -> object:
    return UserAgentLearner(*arguments)
