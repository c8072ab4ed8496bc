"""The algorithm registry. Learners are referenced by path, and imported only when run."""

from pathlib import Path

from mazebench.algorithms import plugins
from mazebench.algorithms.base import AlgorithmSettings
from mazebench.algorithms.imitation.classic_settings import (
    ApprenticeshipSettings,
    CloningSettings,
    IrleedSettings,
    LinearProgramSettings,
    MaxEntropySettings,
)
from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.algorithms.settings import (
    DynaPlusSettings,
    DynaSettings,
    ExpectedSarsaSettings,
    LinearQSettings,
    PpoSettings,
    PrioritizedSweepingSettings,
    QLearningSettings,
    SarsaSettings,
    ValueIterationSettings,
)
from mazebench.algorithms.spec import AlgorithmSpec, PluginSource
from mazebench.core.errors import InputError, create_unknown_name_error


def _format_update_rule(next_value: str) -> str:
    return f"Q(s, a) ← Q + α × (r + γ × {next_value} − Q)"


def _create_tabular_spec(
    name: str,
    title: str,
    summary: str,
    settings: type[AlgorithmSettings],
    next_value: str = "max Q(s′)",
) -> AlgorithmSpec:
    learner = "mazebench.algorithms.tabular.compass_learner:create_td_learner"
    return AlgorithmSpec(
        name, title, summary, settings, learner, update_rule=_format_update_rule(next_value)
    )


def _create_classic_spec(
    name: str,
    title: str,
    summary: str,
    settings: type[AlgorithmSettings],
    learner: str,
    assumption: str,
) -> AlgorithmSpec:
    path = f"mazebench.algorithms.imitation.{learner}"
    return AlgorithmSpec(
        name,
        title,
        summary,
        settings,
        path,
        min_demonstrations=1,
        default_speed=50,
        episode_label="Iteration",
        assumption=assumption,
    )


_BUILT_IN_SPECS = (
    _create_tabular_spec(
        "q-learning", "Q-learning", "Learns from real steps alone.", QLearningSettings
    ),
    _create_tabular_spec(
        "dyna-q", "Dyna-Q−", "Also plans with a model that it learns.", DynaSettings
    ),
    _create_tabular_spec(
        "dyna-q+",
        "Dyna-Q+",
        "Plans with a bonus for what it has not tried lately.",
        DynaPlusSettings,
    ),
    _create_tabular_spec(
        "sarsa", "SARSA", "Learns what its own exploring is worth.", SarsaSettings, "Q(s′, a′)"
    ),
    _create_tabular_spec(
        "expected-sarsa",
        "Expected SARSA",
        "SARSA, with the mean over its next actions.",
        ExpectedSarsaSettings,
        "Σ π(a′) Q(s′, a′)",
    ),
    _create_tabular_spec(
        "prioritized-sweeping",
        "Prioritized sweeping",
        "Plans backwards from what has changed most.",
        PrioritizedSweepingSettings,
    ),
    AlgorithmSpec(
        "value-iteration",
        "Value iteration",
        "Is given the maze. A step is one sweep of it.",
        ValueIterationSettings,
        "mazebench.algorithms.tabular.value_iteration:ValueIterationLearner",
        default_speed=5,
        episode_label="Sweep",
        update_rule="Q(s, a) ← Σ p(s′) × (r + γ × max Q(s′))",
    ),
    AlgorithmSpec(
        "linear-q",
        "Linear Q",
        "Q(λ) on overlapping tiles, for the car and the highway.",
        LinearQSettings,
        "mazebench.algorithms.approximate.linear_q:LinearQLearner",
        default_speed=20_000,
        update_rule="w ← w + α × (r + γ × max Q(s′) − Q(s, a)) × trace",
    ),
    AlgorithmSpec(
        "t-rex",
        "T-REX",
        "Learns a reward from ranked demonstrations, then a policy from that.",
        TRexSettings,
        "mazebench.algorithms.imitation.trex:TRex",
        min_demonstrations=2,
        uses_preferences=True,
        assumption="Ranking: better episodes earn more, and steps cost.",
        update_rule=_format_update_rule("max Q(s′)"),
    ),
    _create_classic_spec(
        "linear-program",
        "Linear program",
        "The plainest reward that makes what was shown the best.",
        LinearProgramSettings,
        "linear_program:LinearProgram",
        "Sparsity: the fewest rewards that leave a margin.",
    ),
    _create_classic_spec(
        "apprenticeship",
        "Apprenticeship",
        "Tries rewards until a policy meets what the expert meets.",
        ApprenticeshipSettings,
        "apprenticeship:Apprenticeship",
        "Margin: the expert's lead over the policies tried.",
    ),
    _create_classic_spec(
        "max-entropy",
        "Maximum entropy",
        "The reward that makes what was shown likeliest.",
        MaxEntropySettings,
        "max_entropy:MaxEntropy",
        "Entropy: no more committed than the counts need.",
    ),
    _create_classic_spec(
        "irleed",
        "IRLEED",
        "Also learns each demonstrator's skill and bias.",
        IrleedSettings,
        "max_entropy:Irleed",
        "Entropy, with the skilled believed most.",
    ),
    _create_classic_spec(
        "cloning",
        "Cloning",
        "Does as was shown, and learns no reward.",
        CloningSettings,
        "cloning:learner",
        "No reward: it only copies.",
    ),
    AlgorithmSpec(
        "ppo",
        "PPO",
        "A neural policy, by Stable-Baselines3: slow, but for any task.",
        PpoSettings,
        "mazebench.algorithms.approximate.ppo:PpoLearner",
        is_watchable=False,
    ),
)

ALGORITHMS = {algorithm.name: algorithm for algorithm in _BUILT_IN_SPECS}
DEFAULT_ALGORITHM = "dyna-q"
_loaded_plugins: dict[str, AlgorithmSpec] = {}


def get_algorithms() -> dict[str, AlgorithmSpec]:
    """Return all algorithms by name: the built-in ones first, then plugins."""
    return ALGORITHMS | plugins.get_installed_plugins() | _loaded_plugins | ALGORITHMS


def get_algorithm(name: str) -> AlgorithmSpec:
    """Return the algorithm called `name`, ignoring case, or raise InputError."""
    if not (algorithm := ALGORITHMS.get(name.lower()) or get_algorithms().get(name.lower())):
        raise create_unknown_name_error("algorithm", name, get_algorithms())
    return algorithm


def get_algorithm_or_placeholder(name: str) -> AlgorithmSpec:
    """Return the algorithm called `name`, or a placeholder if it is not loaded.

    A project may name a plugin, but opening the project never loads it.
    """
    algorithm = ALGORITHMS.get(name.lower()) or get_algorithms().get(name.lower())
    return algorithm or plugins.create_placeholder(
        name, f'the learner "{name}" is not loaded: load its file'
    )


def load_plugin(source: PluginSource, *, replace: bool = False) -> list[str]:
    """Add the learners that `source` defines, and return their names.

    A name that a different file has defined is refused, unless `replace` is set.
    """
    specs = {spec.name: spec for spec in plugins.load_specs(source)}
    for name in specs:
        if name in ALGORITHMS:
            raise InputError(
                f'{source.filename}: "{name}" is built in; give your learner another name'
            )
        previous = _loaded_plugins[name].source if name in _loaded_plugins else None
        if previous and not (replace or _is_reload(previous, source)):
            raise InputError(
                f'{source.filename}: the learner "{name}" is already loaded from '
                f"{previous.filename}; rename one class, or set its `name` attribute"
            )
    _loaded_plugins.update(specs)
    return list(specs)


def _is_reload(previous: PluginSource, source: PluginSource) -> bool:
    """Return whether `source` is the same file as `previous`, or an exact copy of it."""
    is_same_path = Path(previous.filename).resolve() == Path(source.filename).resolve()
    return is_same_path or previous.code == source.code
