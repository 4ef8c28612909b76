"""Text in the checkout that is made from data. `make derive` writes it again.

A deriver is a function that yields a `Derived` for each text that it makes. Add it to `DERIVERS`.
"""

from collections.abc import Callable, Iterable

from derive import actions, configs, figures, findings, history, mutants, systems
from derive.text import Derived

DERIVERS: dict[str, Callable[[], Iterable[Derived]]] = {
    "actions": actions.tables,
    "configs": configs.configs,
    "figures": figures.page,
    "findings": findings.tables,
    "history": history.tables,
    "mutants": mutants.score,
    "systems": systems.tables,
}
