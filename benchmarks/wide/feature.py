"""A row of the table."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.wide.stock import Amount


@dataclass(frozen=True)
class Feature:
    name: str
    amount: Amount
    run: Callable
    """Given the site, it uses the feature, checks the result, and leaves one sample or more."""
    needs: tuple[Callable, ...] = ()
    """What has to be stored first."""
    served: bool = True
    once: bool = False

    def size(self, site):
        return f"{site.count(self.amount):,} {self.amount.unit}"


class Features(list):
    def __init__(self, *, served):
        self._served = served

    def add(self, name, amount, *needs, once=False):
        def register(run):
            self.append(Feature(name, amount, run, needs, self._served, once))
            return run

        return register
