"""`freightfeed watch`: announcing the files of a folder or a bucket that sends no events itself.

A file is announced once it has stopped changing, unless the service already has an outcome for the
same name and bytes. Watch does not check whether the invoices are new; the service does that.

A file may stay in its folder for longer than the service remembers deliveries, so watch keeps its
own `entries` on the state topic. `watcher` runs one `scan` after another. Before each scan,
`topics` reads those entries and the service's outcomes. A file is announced before its entry is
stored. So a crash or a second watcher can repeat an announcement but never lose one, and the
service gives the repeat the outcome `duplicate`.
"""
