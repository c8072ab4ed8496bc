"""Runs in irl-maxent's virtual environment; saves each iteration's policy and CPU time."""

import json
import signal
import sys
from contextlib import suppress
from time import process_time

import numpy as np
from irl_maxent import maxent, optimizer
from irl_maxent.trajectory import Trajectory

vars(np).update(float=float, int=int)  # aliases that it uses, and NumPy has removed
inputs, output_path, options = np.load(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
transitions, terminal = inputs["transitions"], inputs["terminal"].tolist()
episodes = np.split(inputs["steps"], np.cumsum(inputs["lengths"])[:-1])
trajectories = [Trajectory(episode.tolist()) for episode in episodes]
ascent = getattr(optimizer, options["optimizer"])(optimizer.linear_decay(options["rate"]))
initializer, features = optimizer.Constant(options["start"]), np.identity(len(transitions))
solve, seconds, policies, converged = maxent.local_causal_action_probabilities, [], [], False


def solve_and_record(*arguments):
    policy = solve(*arguments)
    seconds.append(process_time() - start_time)
    policies.append(policy)
    return policy


def raise_timeout(*_):
    raise TimeoutError


maxent.local_causal_action_probabilities = solve_and_record
signal.signal(signal.SIGPROF, raise_timeout)
signal.setitimer(signal.ITIMER_PROF, options["cap"])
start_time = process_time()
with suppress(TimeoutError):
    discount = options["discount"]
    maxent.irl_causal(transitions, features, terminal, trajectories, ascent, initializer, discount)
    converged = True
total_seconds = process_time() - start_time
signal.setitimer(signal.ITIMER_PROF, 0)
np.savez(output_path, seconds=seconds, policies=policies, total=total_seconds, converged=converged)
