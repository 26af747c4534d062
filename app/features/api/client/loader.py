"""Send your code to Margem, and read the report. It needs Python 3.9 or later, and nothing else.

In a terminal, where ADDRESS is that of the exercise's page:

    python margem_client.py check ADDRESS FILE
    python margem_client.py submit ADDRESS FILE
    python margem_client.py logout

In a notebook:

    check, submit, failing = margem_client.connect(ADDRESS)
"""

import sys
from types import ModuleType

PACKAGE = "_margem_client"
# The server fills in the source of each module, after those that it imports.
SOURCES: dict[str, str] = {}

sys.modules[PACKAGE] = ModuleType(PACKAGE)
for _name, _source in SOURCES.items():
    _module = sys.modules[f"{PACKAGE}.{_name}"] = ModuleType(f"{PACKAGE}.{_name}")
    _module.__package__ = PACKAGE
    exec(compile(_source, f"<margem_client/{_name}.py>", "exec"), vars(_module))

connect = sys.modules[f"{PACKAGE}.exercise"].connect
MargemError = sys.modules[f"{PACKAGE}.messages"].MargemError

if __name__ == "__main__":
    sys.exit(sys.modules[f"{PACKAGE}.command"].main())
