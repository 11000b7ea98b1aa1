"""False flags, catch and speed of the group methods.

SIDELONG_EXAMS names the folder of real exams.
"""

import argparse
from dataclasses import replace

import numpy as np
from fitting import EXAMS, read_exam, show, timed

import sidelong
from sidelong.simulation import plant_leak, plant_ring

ALPHA = 0.05
ROOM = 25


def run(exam, method, **settings):
    return sidelong.groups(exam, method, alpha=ALPHA, **settings)


def any_flag(found):
    return found.groups["flagged"].any()


def sample(exam, people, rng):
    return exam.take_people(rng.permutation(exam.n_people)[:people])


def rooms(exam):
    return np.arange(exam.n_people) // ROOM


def some_items(exam, rng):
    return rng.permutation(exam.items)[: round(0.6 * exam.n_items)]


def honest_rows(exams, subjects, repeats, rng):
    """Each row: the method, the exams, and for each run whether each rule flagged anything."""

    def both_bounds(exam, method, **settings):
        return [any_flag(run(exam, method, bound=bound, **settings)) for bound in ("exam", "each")]

    def three_rules(exam):
        found, each = run(exam, "clusters"), run(exam, "clusters", bound="each")
        return any_flag(found), any_flag(each), found.pairs.height > 0

    for people in (30, 200):
        for name, some in (("all but `medical`", exams[:-1]), ("of `medical`", exams[-1:])):
            outcomes = [three_rules(sample(exam, people, rng)) for exam in some * (2 * repeats)]
            yield "clusters", f"Classes of {people}, {name}", outcomes
    cohorts = [sample(exam, 500, rng) for exam in exams * repeats]
    random_rooms = f"500 people in random rooms of {ROOM}"
    yield "centres", random_rooms, [both_bounds(e, "centres", group=rooms(e)) for e in cohorts]
    for column in ("state", "city"):
        thirds = [sample(exam, exam.n_people // 3, rng) for exam in subjects * repeats]
        outcomes = [both_bounds(exam, "centres", group=column) for exam in thirds]
        yield "centres", f"A third of `enem2016`, by {column}", outcomes
    for method in ("centres", "sources"):
        outcomes = [
            both_bounds(exam, method, group=rooms(exam), suspect_items=some_items(exam, rng))
            for exam in cohorts
        ]
        yield method, f"{random_rooms}, random suspect items", outcomes


def ring_trial(exam, rng):
    ring = plant_ring(sample(exam, 100, rng), 4, share=0.8, rng=rng)
    return run(ring.exam, "clusters"), {*ring.truth["copier"], *ring.truth["source"]}


def room_trial(exam, rng, known):
    exam = sample(exam, 1000, rng)
    leak = plant_leak(exam.take_people(range(ROOM)), people=1, items=0.4, wrong=0.2, rng=rng)
    exam = replace(exam, answers=np.vstack([leak.exam.answers, exam.answers[ROOM:]]))
    items = leak.copied[0] if known else None
    return run(exam, "centres", group=rooms(exam), suspect_items=items), set(leak.exam.ids)


def source_trial(exam, rng, present, index):
    exam = sample(exam, 1000, rng)
    copier = exam.scores[:ROOM].argmin()
    first = 0 if present else ROOM
    source = first + exam.scores[first : first + ROOM].argmax()
    copied = np.isin(exam.items, some_items(exam, rng))
    answers = exam.answers.copy()
    answers[copier, copied] = answers[source, copied]
    exam = replace(exam, answers=answers)
    found = run(exam, "sources", group=rooms(exam), suspect_items=copied, index=index)
    return found, set(exam.ids[[int(copier), int(source)]])


def planted_rows(exams, repeats, rng):
    leak = f"One room of {ROOM} in 1,000 people shares a key to 40% of the items, a fifth wrong"
    copier = "A room's weakest copies the suspect 60% of the items from"
    for method, planted, trial, extra in [
        ("clusters", "Four of 100 each copy 80% of one sheet", ring_trial, ()),
        ("centres", leak, room_trial, (False,)),
        ("centres", "The same, with the leaked items named", room_trial, (True,)),
        ("sources", f"{copier} its best", source_trial, (True, "k")),
        ("sources", "The same, with `--index gbt`", source_trial, (True, "gbt")),
        ("sources", "The source sat in another room", source_trial, (False, "k")),
        ("sources", "The same, with `--index gbt`", source_trial, (False, "gbt")),
    ]:
        caught = wronged = 0
        for exam in exams * repeats:
            found, involved = trial(exam, rng, *extra)
            flagged = found.people.filter("flagged")
            theirs = found.people.filter(found.people["id"].is_in(involved))["group"].to_list()
            hit = set(found.groups.filter("flagged")["group"]) & set(theirs)
            caught += bool(hit) and (method != "sources" or involved <= set(flagged["id"]))
            wronged += bool(set(flagged["id"]) - involved)
        yield method, planted, len(exams) * repeats, caught, wronged


def speed_rows():
    for method, people in (("clusters", 1000), ("centres", 100_000), ("sources", 100_000)):
        exam = sidelong.simulate(people=people, items=55, copiers=0.01, copied=0.8).exam
        settings = {} if method == "clusters" else {"group": np.arange(people) // 100}
        if method == "sources":
            settings["suspect_items"] = exam.items[:35]
        yield method, f"{people:,}", f"{timed(run, exam, method, **settings)[0]:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="samples of each real exam")
    repeats, rng = parser.parse_args().repeats, np.random.default_rng(0)
    if EXAMS:
        enem = read_exam("enem2016")
        subjects = [enem.take_items(range(first, first + 45)) for first in (0, 45, 90)]
        medical, *short = map(read_exam, ("medical", "sat12", "hci"))
        honest = honest_rows([*subjects, *short, medical], subjects, repeats, rng)
        show(
            ["Method", "Honest exams", "Runs", "Any flag", "`--bound each`", "M4 alone"],
            ([*names, len(runs), *np.sum(runs, axis=0), ""][:6] for *names, runs in honest),
        )
        show(
            ["Method", "Planted", "Runs", "Found", "An uninvolved person flagged"],
            planted_rows([*subjects, medical], repeats, rng),
        )
    show(["Method", "People x 55 items", "Seconds"], speed_rows())
