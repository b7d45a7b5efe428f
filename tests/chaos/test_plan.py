from tests.chaos.plan import DECK, File, plan, schedule


def test_a_seed_settles_the_faults_and_the_files():
    first, again, other = (plan(seed, schedule(seed, 100)) for seed in (1, 1, 2))
    assert first == again
    assert [step.fault for step in first] != [step.fault for step in other]
    assert [file.content() for file, _ in first[1].arrivals] == [
        file.content() for file, _ in again[1].arrivals
    ]


def test_a_hundred_faults_include_every_kind_three_times():
    faults = schedule(7, 100)
    assert len(faults) == 100
    assert min(map(faults.count, DECK)) >= 3


def test_expected_amounts_are_the_charges_and_their_total():
    amounts = File("a", "DEMO", 3).amounts()
    assert list(amounts) == ["a-0", "a-1", "a-2"]
    assert all(sum(charges) == total > 0 for *charges, total in amounts.values())
