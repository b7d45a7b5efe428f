"""`freightfeed watch`: announcing the files of a folder or a bucket that sends no events itself.

A file is announced once it has stopped changing, unless it already has an outcome with the same
bytes under the same name. Whether its invoices are new is for the service to say.

A file may lie in its folder for longer than the service remembers deliveries, so watch keeps its
own `entries` on the state topic. `watcher` runs one `scan` after another. Before each scan,
`topics` reads those entries and the service's outcomes. A file is announced first and remembered
afterwards. So a crash or a second watcher can only repeat an announcement, and the service answers
that with the outcome `duplicate`.
"""
