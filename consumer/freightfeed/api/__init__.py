"""The Python API, which the commands call too. Nothing here prints or exits.

`reading` and `backtest` work on files, without Kafka. `operator` talks to a deployment: `status`
and `finding` look things up, `selection` chooses deliveries, `deciding` sends commands for them,
and `rehearsal` tries a replay on a copy of the state. `originals` decides which delivered files an
operator's process may open.

Nothing here changes a delivery itself. A decision is a command on the work topic, which the service
carries out in order with the carrier's files.
"""
