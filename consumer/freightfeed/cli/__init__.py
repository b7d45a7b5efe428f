"""The `freightfeed` command: its arguments and its printing. The rules are in the packages below.

`main` turns errors into exit statuses, and `commands` lists each command with the module that has
it. A module is imported only when its command runs. The commands are grouped by job, in `records`,
`mappings`, `operating` and `running`.

The commands share `options`, `connection` for Kafka, and `output` for the file that `-o` names.
They print through `terminal`: data to standard output, and everything else to standard error.
"""
