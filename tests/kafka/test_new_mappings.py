"""A lane under a registry that changes."""

from tests.kafka.worker_bench import DEMO


def test_a_file_is_read_again_if_its_own_mapping_changes_before_it_is_decided(bench):
    bench.deliver("A1", "B1", slow=True)
    bench.run_until(lambda: len(bench.reads) == 2, tick=0.1)
    bench.deploy("A", DEMO.replace("scac: DEMO", "scac: NEW"))
    bench.deploy("B", DEMO)
    bench.run_until(lambda: bench.reads["A1"] == 2)
    for gate in bench.gates.values():
        gate.set()
    bench.finish(2)
    versions = {d["carrier"]: d["mapping_version"] for d in bench.deliveries()}
    assert versions == {name: bench.registry.carriers.mappings[name].version for name in "AB"}
    assert bench.reads == {"A1": 2, "B1": 1}


def test_an_unknown_carriers_files_run_once_and_in_order_also_across_a_restart(bench):
    bench.deliver("Z1", "Z2", "Z3", "Y1")
    bench.finish(4)
    (bench.roots["near"] / "Z2").unlink()
    bench.deploy("Z", DEMO)
    bench.step()
    bench.restart()
    assert bench.finish(7)[4:] == ["Z1", "Z2: not_found", "Z3"]
    bench.deliver("A1")
    assert bench.finish(8)[7:] == ["A1"]
    assert bench.invoices() == ["Z:Z1-0", "Z:Z3-0", "A:A1-0"]
    assert bench.metric("last_delivery_timestamp_seconds", carrier="Z")


def test_a_command_waits_for_a_look_at_the_registry(bench):
    bench.deliver("A1")
    bench.finish(1)
    bench.registry.catch_up = lambda: bench.deploy("A", DEMO + "skip_when: InvoiceID")
    bench.command("replay", "A1", republish=True, withdraw_all=True)
    bench.finish(2)
    assert bench.deliveries()[1]["flags"] == {"withdrawn": 1}
