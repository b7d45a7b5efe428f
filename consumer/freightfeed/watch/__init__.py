"""`freightfeed watch`: a gateway for a folder or a bucket that has none.

It announces a file that has stopped changing and has had no outcome with these bytes under this
name. Whether the file's invoices are new is for the service to say, which has their receipts.

A file may lie in its folder for longer than the service remembers, so watch keeps its own `entries`
on the state topic. `watcher` runs one `scan` after another. Before each, `topics` reads those
entries and the service's `outcomes`. A file is announced first and remembered afterwards, so a
crash or a second watcher can only repeat an announcement, which then gets a `duplicate`.
"""
