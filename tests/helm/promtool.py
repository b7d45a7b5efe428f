"""`promtool test rules` on series with a sample a minute, which are judged at minute 90."""

import yaml

from tests.harness import programs
from tests.helm.chart import RELEASE

NOW = 90 * 60
HOUR = 3600
OTHERS = ("up", "process_start_time_seconds", "git_sync_count_total")
"""The metrics that are not freightfeed's own."""


def steady(value):
    return f"{value}+0x90"


def since(minute, value, before="_"):
    earlier = f"_x{minute}" if before == "_" else f"{before}+0x{minute - 1}"
    return f"{earlier} {value}+0x{90 - minute}"


def until(minute, value):
    return f"{value}+0x{minute - 1} stale"


def series(name, pod="a", **labels):
    name = name if name in OTHERS else f"freightfeed_{name}"
    labels = RELEASE | {"instance": pod, "pod": pod} | labels
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in sorted(labels.items())) + "}"


def of_demo(name, pod="a", **labels):
    return series(name, pod, carrier="DEMO", **labels)


def assert_results(folder, rules, inputs, expected, now=NOW, every=60):
    """`expected` has each query's values, by their labels in PromQL's notation.

    The rules are evaluated `every` so many seconds.
    """
    checks = [
        {
            "expr": query,
            "eval_time": f"{now}s",
            "exp_samples": [{"labels": key, "value": value} for key, value in values.items()],
        }
        for query, values in expected.items()
    ]
    _run(folder, rules, inputs, every, promql_expr_test=checks)


def assert_alerts(folder, rules, inputs, name, expected):
    """`expected` has the labels and the annotations of each alert of this name."""
    alerts = [{"exp_labels": labels, "exp_annotations": notes} for labels, notes in expected]
    check = {"eval_time": f"{NOW}s", "alertname": name, "exp_alerts": alerts}
    _run(folder, rules, inputs, alert_rule_test=[check])


def _run(folder, rules, inputs, every=60, **checks):
    programs.require("promtool")
    samples = [{"series": name, "values": values} for name, values in inputs.items()]
    test = {"interval": "1m", "input_series": samples} | checks
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": f"{every}s", "tests": [test]}
    (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
    (folder / "test.yaml").write_text(yaml.safe_dump(suite))
    # By default, Go's garbage collector would take half of the time.
    command = ["env", "GOGC=800", "promtool", "test", "rules", folder / "test.yaml"]
    assert "SUCCESS" in programs.run(command)
