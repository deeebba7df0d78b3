"""The scheduler against a greedy list scheduler and CP-SAT on the means; and the closed loop.

Run as `python -m benchmarks.scheduling`.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
from pathlib import Path

from coordination.links import find_links
from coordination.problem import Problem, typical
from coordination.scheduling import schedule
from coordination.solver.solving import Solver
from coordination.timetable import Slot, agenda_of
from coordination.watch import Watch
from learners.learning import learn
from simulator.generation import generate
from simulator.plans import score_plan
from simulator.simulation import simulate
from taems.model import Model
from taems.workers import job_count

AGENTS = {15: 3, 60: 5, 250: 10}
EPISODES, JUDGING_SEED = 20_000, 12345


def tight_deadline(model, share):
    """A share of the time that the average agent needs for all of its methods."""
    return round(share * sum(Problem(model).duration) / len(model.agents))


def greedy_list(problem):
    """On the means, keep adding the enabled method with the most quality per unit of time."""
    free, slots = [0.0] * problem.world.agents, {}

    def slot_for(method):
        agent = min(problem.able[method], key=free.__getitem__)
        start = max(free[agent], problem.opens[method])
        for relation in problem.effects[method]:
            if relation.kind in ("enables", "disables"):
                ends = [slots[m].finish for m in problem.below(relation.source) if m in slots]
                if bool(ends) != (relation.kind == "enables"):
                    return None
                start = max(start, max(ends) + typical(relation.delay)) if ends else start
        finish = start + problem.duration[method]
        return Slot(method, agent, start, finish) if finish <= problem.closes[method] else None

    def rate(slot):  # waiting counts as time spent
        return problem.quality[slot.method] / (slot.finish - free[slot.agent])

    while open_slots := [
        slot for m in range(len(problem.names)) if m not in slots and (slot := slot_for(m))
    ]:
        best = max(open_slots, key=rate)
        slots[best.method], free[best.agent] = best, best.finish
    return sorted(slots.values(), key=lambda slot: slot.start)


def on_the_means(problem, limit, jobs):
    """CP-SAT alone, with the whole time limit and all the threads."""
    solver = Solver(problem, Watch(limit), limit, workers=job_count(jobs))
    solver.solve(limit)
    return solver.slots


def earned_by(problem, slots):
    """Both baselines get waits for their enablers, and start early wherever that earns more."""
    timed = agenda_of(problem, slots, find_links(problem))
    eager = timed._replace(start=timed.start.copy())
    for slot in slots:
        if not any(relation.delay for relation in problem.effects[slot.method]):
            eager.start[slot.method] = 0
    logs = (score_plan(problem.world, each, EPISODES, seed=JUDGING_SEED) for each in (timed, eager))
    return max(log.quality.mean() for log in logs)


def earned(model, plan):
    return simulate(model, EPISODES, plan=plan, seed=JUDGING_SEED, keep_traces=False).mean_quality


def margins(options):
    print(
        "methods agents seed deadline   greedy    means     ours  over greedy  over means  seconds"
    )
    for methods in options.methods:
        agents, ratios = AGENTS.get(methods, max(2, methods // 25)), []
        for seed in range(options.seeds):
            model = generate(methods, agents=agents, relations=methods // 4, seed=seed)
            deadline = tight_deadline(model, options.tightness)
            problem = Problem(model, deadline)
            result = schedule(
                model, deadline=deadline, time_limit=options.time_limit, jobs=options.jobs
            )
            greedy = earned_by(problem, greedy_list(problem))
            means = earned_by(problem, on_the_means(problem, options.time_limit, options.jobs))
            ours = earned(model, result.plan)
            ratios.append((greedy / ours, means / ours))
            print(
                f"{methods:7} {agents:6} {seed:4} {deadline:8} {greedy:8.1f} {means:8.1f} "
                f"{ours:8.1f} {ours / greedy - 1:+12.1%} {ours / means - 1:+11.1%} "
                f"{result.seconds:8.2f}",
                flush=True,
            )
        greedy, means = (
            statistics.median(1 / r - 1 for r in rs) for rs in zip(*ratios, strict=True)
        )
        print(f"{methods:7} {'median':>20} {greedy:+39.1%} {means:+11.1%}")


def logged_model(seed, log, shared):
    """A true model of 30 methods and 8 relations, with a log of 4,000 episodes."""
    if shared is None:
        model = generate(30, relations=8, seed=seed)
        simulate(model, 4000, seed=seed, output=log)
        return model
    sys.path.insert(0, str(shared / "cases"))
    logs = importlib.import_module("logs")
    document = logs.make(30, 8, seed)
    logs.write_log(log, document, 4000, seed)
    return Model.model_validate(document)


def closed_loop(options):
    print("seed deadline  true plan  learned plan   share")
    limits = {"time_limit": options.time_limit, "jobs": options.jobs}
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            log, file = Path(folder, "log.csv"), Path(folder, "learned.yaml")
            truth = logged_model(seed, log, options.shared)
            learn(log, output=file, jobs=options.jobs)
            deadline = tight_deadline(truth, options.tightness)
            best, learned = (
                earned(truth, schedule(model, deadline=deadline, **limits).plan)
                for model in (truth, file)
            )
        print(
            f"{seed:4} {deadline:8} {best:10.2f} {learned:13.2f} {learned / best:7.1%}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["margins", "loop"])
    parser.add_argument("--methods", type=int, nargs="+", default=list(AGENTS))
    parser.add_argument("--seeds", type=int, default=3, help="models of each size")
    parser.add_argument("--time-limit", type=float, default=5, help="seconds, for each planner")
    parser.add_argument("--tightness", type=float, default=0.5, help="deadline over mean workload")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--shared", type=Path, help="take the loop's models from its cases/logs.py")
    options = parser.parse_args()
    if options.only != "loop":
        margins(options)
    if options.only != "margins":
        closed_loop(options)


if __name__ == "__main__":
    main()
