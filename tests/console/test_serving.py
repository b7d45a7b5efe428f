"""Starting, stopping, and a Kafka that has nothing to give."""

import socket

from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.broker import Cluster
from tests.harness.commands import freightfeed
from tests.harness.console import Console
from tests.harness.deployment import Deployment, wait_for


def waiting(page):
    return [row[1:] for row in page.rows("//*[@class='waiting']")]


def test_it_waits_for_its_topics_and_says_what_to_do_while_they_are_empty(cluster, tmp_path):
    deployment = Deployment(cluster, tmp_path, partitions=1)
    env = {name: value for name, value in deployment.env.items() if "REGISTRY" not in name}
    with Console(env) as console:
        page = console.once("/", "is missing; run `freightfeed topics create`")
        assert "Nothing is held or quarantined" not in page.text
        with deployment:
            page = wait_for(lambda: (found := console.get("/")).commands and found)
            assert page.commands == ["freightfeed submit FILE --carrier ID"]
            assert "Nothing is held or quarantined" in page.text
            deployment.announce("a", batch("a"))
            assert "No replica is running" in console.once("/", "1 arrival not yet routed").text
            page = console.once(f"/search?q={(deployment.inbox / 'a').as_uri()}", "Still waiting")
            assert waiting(page) == [["DEMO", "a", "not yet routed"]]

            deployment.start(grace_seconds=600)
            page = console.once("/carriers/DEMO", "start it with --registry")
            assert ["Total", "100%", "Holds 1 path."] in page.paths
            deployment.announce("late")
            late = ["DEMO", "late", "not yet done"]
            assert "1 item, for " in console.once("/", "1 item not yet done").text
            assert waiting(console.once("/search?q=LATE", "not yet done")) == [late]
            deployment.announce("behind", carrier="OTHER")
            console.once("/", "1 item set aside")
            assert "late" in console.once("/carriers/DEMO", "grace period").text
            assert waiting(console.get("/search?q=LATE")) == [late]
        assert console.stop() == 0


def test_a_broker_that_is_down_is_named_and_what_was_read_stays(tmp_path):
    programs.require("java", "mvn")
    with Cluster(tmp_path / "kafka") as own, Deployment(own, tmp_path) as deployment:
        deployment.producer.produce(deployment.topic("state"), b"{}", "baseline-2/FIRST")
        deployment.producer.flush()
        with Console(deployment.env) as early:
            early.once("/", "No work is waiting")
            own.kill()
            with Console(deployment.env) as late:
                assert "FIRST" in early.once("/", "shows what was read before").text
                page = late.once("/", "Check FREIGHTFEED_BOOTSTRAP_SERVERS")
                assert "Nothing is held or quarantined" not in page.text
                page = late.get("/carriers/FIRST")
                assert (page.status, "has not finished reading" in page.text) == (503, True)
                assert late.get("/healthz").status == 200

                own.start()
                deployment.producer.produce(deployment.topic("state"), b"{}", "baseline-2/SECOND")
                deployment.producer.flush()
                for console in (early, late):
                    console.once("/", "SECOND")
                    console.once("/", "Nothing is held or quarantined")


def test_wrong_flags_are_errors_of_usage(deployment, tmp_path):
    def error_of(*flags):
        result = freightfeed("console", *flags, env=deployment.env)
        assert result.status == 2
        return result.err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = f"--port={taken.getsockname()[1]}"
        assert "Address already in use; see --port" in error_of(port)
        assert "is not a name" in error_of(port, "--allow-host=https://example.org/")
        assert "no mappings in" in error_of(port, f"--registry={tmp_path}")


def test_the_demo_leaves_varied_history_to_look_at(tmp_path):
    with Console({"TMPDIR": str(tmp_path)}, "demo", "--console") as console:
        console.once("/", "No routed work is waiting")  # The mock has no groups to tell of.
        wait_for(lambda: not console.get("/").find("//main//*[contains(@class, 'banner')]"))
        overview = console.get("/")
        causes = [(*row[:2], row[3]) for row in overview.rows("//*[@class='causes']")]
        assert causes == [
            ("held", "ALPINE", "3 files"),
            ("held", "DUNE", "1 file"),
            ("quarantined", "GLACIER", "3 files"),
            ("quarantined", "ESTUARY", "2 files"),
        ]
        for carrier, text in {"BAYOU": "accept", "CANYON": "release", "FJORD": "discard"}.items():
            assert f"{text} by " in console.get(f"/carriers/{carrier}").text
        assert len(console.get("/carriers/CANYON").rows("//details/table")) == 28
        assert "replaced" in console.get("/search?carrier=ESTUARY").text
        assert console.stop() == 0
    assert list(tmp_path.iterdir()) == []
