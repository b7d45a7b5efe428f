"""`freightfeed watch`: a gateway for a folder or a bucket that has none.

The service forgets a delivery after FREIGHTFEED_REMEMBER_DAYS, but a file may lie in its folder for
years, be touched, renamed or zipped there, or come back from a backup. So watch keeps its own
memory of files' hashes on the state topic, and announces only what cannot have been published.

`watcher` runs one `scan` after another. Before each, `topics` reads from Kafka what watch has
stored (`entries`, indexed in `memory`) and what the service has decided (`outcomes`); `history`
answers questions from the two. The scan lists the root and hashes each new file (`contents`).
`verdicts` then says whether to announce it, asking `ages` whether it may have been published and
forgotten, and `overlaps` whether it holds a published file.

A file is announced first and remembered afterwards. A crash or a second watcher can therefore only
repeat an announcement, which the service still knows for a duplicate.
"""
