"""A read-only site that shows carriers, held files and shape history.

`server` starts the `follower`, whose threads read the topics into the `index`. The index is a
temporary SQLite file, whose schema is in tables.sql.

`server` also answers requests. `security` checks the host name, and one of the `pages` gathers its
data through `queries`. `plots` prepares the charts, `marks` the timeline, and `path_tree` the view
of a baseline. `rendering` then fills in a template.

If the console has a registry, `mappings` loads it. `path_uses` then says what a mapping does with
each path of a baseline, by following the mapping's XPaths with `path_walk`.

One lock guards the index. The follower holds the lock while it stores one message, and a request
holds it while it runs all its queries.
"""
