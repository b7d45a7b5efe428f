"""The child processes that read files, for the service and for `parse`.

A file waits in the `pool` until a child is free. Each child has a thread in the parent, which talks
to it through a `child_process`. `child` is the program that the children run. Children hold no
state, so any of them may die at any time.
"""
