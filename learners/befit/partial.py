"""What a search that was cut short has to show."""

from learners.befit.examples import Examples
from learners.befit.nodes import Node
from taems.arrays import Floats


class Partial:
    """Among the expressions of the deepest nodes, the one that reproduces most examples."""

    def __init__(self, root: Node) -> None:
        self.expression = root.expressions[0].text
        self._depth, self._share = 0, -1.0

    def consider(self, node: Node, examples: Examples, values: Floats) -> None:
        """Look at a node's expressions; `values` has a row for each slot."""
        depth, slots = len(examples.values) - len(node.expressions), list(node.expressions)
        if depth >= self._depth:
            shares = examples.matches(values[slots]).mean(axis=1)
            if (depth, shares.max()) > (self._depth, self._share):
                self.expression = node.expressions[slots[shares.argmax()]].text
                self._depth, self._share = depth, shares.max()
