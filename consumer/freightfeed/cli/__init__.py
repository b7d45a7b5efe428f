"""The `freightfeed` command.

`main` turns errors into exit statuses, and `commands` lists each command with the module that has
it. A module is imported only when its command runs. A command reads its options, calls the packages
below, and prints through `terminal`: data to standard output, and all else to standard error.

Commands never change a delivery themselves. `accept`, `release`, `discard` and `replay` choose
deliveries from the state topic (`selection`), put a command on the work topic and wait for the
service's result (`sending`).
"""
