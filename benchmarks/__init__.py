"""The measurements behind docs/performance.md.

`make bench` measures speed, on the seeded files of `workloads`:

- `commands` and `previous_release` time `freightfeed parse` as a process (`timing`), beside the
  usual lxml `recipe`, `other_readers`, and an earlier release.
- `linearity` times the `streaming_pass` alone, to show that it is linear.
- `service` and `console` run against a real broker.

`make simulate` measures shape detection. `feed_trials` runs the XML stories of `feeds` and
`feed_variants`. `shape_simulation` judges the many random files of `shape_feed`.
"""
