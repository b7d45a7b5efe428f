"""A read-only site that shows carriers, held files and shape history.

`server` starts two things. The `follower`'s threads read the topics into the `index`, a temporary
SQLite file (tables.sql). A web server answers requests: `security` checks the host name, `routes`
picks one of the `pages`, and that gathers its data through `queries`, with `plots`, `marks` and
`path_tree` for the figures. `rendering` then fills in a template. The registry is optional:
`mappings` reads it, and `path_uses` tells by a `path_walk` what a mapping does with each path.

One lock guards the index. The follower holds it for one message, a request for all its queries.
"""
