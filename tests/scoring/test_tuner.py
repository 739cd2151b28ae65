import time
from concurrent.futures import ThreadPoolExecutor

from plait.scoring.tuning import Trial, Tuner


def tuner_for(optimum, **options):
    tried = []

    def decode(weight):
        tried.append(weight)
        return weight - optimum

    return Tuner(decode, abs, **options), tried


def test_a_grid_search_keeps_the_earliest_of_equals():
    assert tuner_for(3)[0].grid_search([0, 2, 4, 9]) == Trial(2, -1, 1)
    with ThreadPoolExecutor(2) as pool:
        assert tuner_for(3)[0].grid_search([0, 4, 2, 9], pool.map) == Trial(4, 1, 1)


def test_a_line_search_turns_round_only_if_its_first_step_fails():
    for optimum, steps in ((7, [5, 6, 7, 8]), (3, [5, 6, 4, 3, 2])):
        tuner, tried = tuner_for(optimum)
        tuner.attempt(5)
        tuner.line_search(range(6, 10), range(4, 0, -1))
        assert (tuner.best.candidate, tried) == (optimum, steps)


def test_after_the_deadline_only_the_first_candidate_and_those_insisted_on_are_tried():
    tuner, tried = tuner_for(3, deadline=time.monotonic() - 1)
    candidates = iter([0, 1, 2])
    assert tuner.grid_search(candidates).candidate == 0
    assert next(candidates) == 1
    tuner.line_search([2])
    assert (tuner.attempt(3), tried) == (True, [0, 3])
