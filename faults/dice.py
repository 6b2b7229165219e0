import random
from collections import Counter


class Dice(random.Random):
    """Seeded chance, with a count of what came of it."""

    def __init__(self, seed):
        super().__init__(seed)
        self.thrown = Counter()

    def chance(self, name, share):
        happens = self.random() < share
        self.thrown[name] += happens
        return happens

    def fault(self, table):
        """At most one from a table of `name: (share, fault)`."""
        return next((fault for name, (share, fault) in table.items() if self.chance(name, share)), None)
