"""Each e-invoice format's own Python library, as a contender in the part `one_invoice`.

None is a requirement: each runs if it is installed. They only build a tree of objects, and write no
output. As a program, this takes a format's name and a folder, and reads all the files in it.
"""

import sys
import warnings
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path


def _drafthorse():
    from drafthorse.models.document import Document

    return Document.parse


def _nfelib():
    from nfelib.cte.bindings.v4_0.cte_v4_00 import Cte
    from nfelib.cte.bindings.v4_0.proc_cte_v4_00 import CteProc

    return lambda content: (CteProc if b"<cteProc" in content else Cte).from_xml(content.decode())


def _satcfdi():
    from satcfdi.cfdi import CFDI

    return CFDI.from_string


_LIBRARIES = {
    "cii": ("drafthorse", _drafthorse),
    "cte": ("nfelib", _nfelib),
    "cfdi": ("satcfdi", _satcfdi),
}


def installed_for(mapping):
    """The name and version of the format's library, or None if it is not installed."""
    package = _LIBRARIES.get(mapping, [None])[0]
    return f"{package} {version(package)}" if package and find_spec(package) else None


def can_read(mapping, content):
    try:
        with warnings.catch_warnings(action="ignore"):
            _LIBRARIES[mapping][1]()(content)
    except Exception:  # They raise whatever their code runs into, such as KeyError.
        return False
    return True


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    read = _LIBRARIES[sys.argv[1]][1]()
    for file in sorted(Path(sys.argv[2]).iterdir()):
        read(file.read_bytes())
