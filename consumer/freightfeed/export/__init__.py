"""Turning many files into one output, outside the service: what `freightfeed parse` does.

Each file is read, in a process of its own where there are several, into a part that is already in
the output's form. The parts of the files that were not refused are then joined in order.
"""
