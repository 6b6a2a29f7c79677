"""Places a directed graph in columns, from left to right, so that no edge passes through a box."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

BOX_HEIGHT = 38
_MARGIN, _BOX_GAP, _LANE_GAP = 4, 10, 8
_NARROWEST_GUTTER, _WIDEST_GUTTER = 40, 140
_MOST_EDGES = 24


class Box(NamedTuple):
    left: int
    middle: int
    width: int


class Route(NamedTuple):
    """`points` run from the source to the target: leftwards for an edge that closes a cycle."""

    source: int
    target: int
    points: list[tuple[int, int]]


class Layout(NamedTuple):
    boxes: list[Box]
    routes: list[Route]
    width: int
    height: int
    omitted: int  # edges that a longer path implies


class _Slot(NamedTuple):
    """A node's box, or a lane in which edges cross a column on their way to the node. They share it."""

    column: int
    node: int
    lane: bool = False
    backward: bool = False


def lay_out(needs: Sequence[Sequence[int]], widths: Sequence[int], keep: Collection[int] = ()) -> Layout:
    """`needs` gives each node's targets. The paths to the nodes in `keep` run along the top, with their last edges."""
    order = _dependents_first(needs)
    rank = {node: at for at, node in enumerate(order)}
    edges = [(node, other) for node in order for other in needs[node] if other != node]
    forward = [[other for other in others if rank[other] > rank[node]] for node, others in enumerate(needs)]
    columns = [0] * len(needs)
    for node in order:
        for other in forward[node]:
            columns[other] = max(columns[other], columns[node] + 1)
    # Nearly everything needs the C library, and in a large graph such edges would bury the others.
    implied = _implied(forward, order) if len(edges) > _MOST_EDGES else set()
    drawn = [edge for edge in edges if edge not in implied or edge[1] in keep]

    chains = [_chain(source, target, columns) for source, target in drawn]
    homes = [_Slot(column, node) for node, column in enumerate(columns)]
    leading = set(keep)
    for node in reversed(order):
        if leading.intersection(forward[node]):
            leading.add(node)
    middles = _middles(homes, chains, leading)
    spans = _spans(homes, widths, chains, middles)
    routes = []
    for (source, target), chain in zip(drawn, chains, strict=True):
        points = [(x, middles[slot]) for slot in chain for x in spans[slot.column]][1:-1]
        routes.append(Route(source, target, points[::-1] if rank[target] < rank[source] else points))
    boxes = [Box(spans[home.column][0], middles[home], spans[home.column][1] - spans[home.column][0]) for home in homes]
    height = max(middles.values()) + BOX_HEIGHT // 2 + _MARGIN
    return Layout(boxes, routes, spans[-1][1] + _MARGIN, height, len(edges) - len(drawn))


def _dependents_first(needs: Sequence[Sequence[int]]) -> list[int]:
    """Reverse postorder, in which only the edges that close a cycle point back. A chain may outrun Python's stack."""
    seen: set[int] = set()
    finished: list[int] = []
    stack = [(-1, iter(range(len(needs))))]
    while stack:
        node = next((other for other in stack[-1][1] if other not in seen), None)
        if node is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(node)
            stack.append((node, iter(needs[node])))
    return finished[-2::-1]


def _implied(forward: Sequence[Sequence[int]], order: Sequence[int]) -> set[tuple[int, int]]:
    below: dict[int, set[int]] = {}
    implied: set[tuple[int, int]] = set()
    for node in reversed(order):
        indirect = {far for other in forward[node] for far in below[other]}
        implied.update((node, other) for other in forward[node] if other in indirect)
        below[node] = indirect.union(forward[node])
    return implied


def _chain(source: int, target: int, columns: Sequence[int]) -> list[_Slot]:
    """The slots that an edge visits, from left to right."""
    left, right = sorted((source, target), key=columns.__getitem__)
    lanes = [_Slot(column, target, True, left == target) for column in range(columns[left] + 1, columns[right])]
    return [_Slot(columns[left], left), *lanes, _Slot(columns[right], right)]


def _middles(homes: Sequence[_Slot], chains: Sequence[Sequence[_Slot]], leading: set[int]) -> dict[_Slot, int]:
    """Each column is sorted by where its edges come from, which keeps crossings few, and packed from the top."""
    before: dict[_Slot, set[_Slot]] = {home: set() for home in homes}
    for chain in chains:
        for left, right in pairwise(chain):
            before.setdefault(right, set()).add(left)
    by_column = defaultdict(list)
    for slot in before:
        by_column[slot.column].append(slot)
    middles: dict[_Slot, int] = {}
    for column in sorted(by_column):
        pull = {
            slot: sum(middles[each] for each in before[slot]) / (len(before[slot]) or 1) for slot in by_column[column]
        }
        top = _MARGIN
        for *_, slot in sorted((slot.node not in leading, pull[slot], slot) for slot in pull):
            half = 0 if slot.lane else BOX_HEIGHT // 2
            middles[slot] = top + half
            top += 2 * half + (_LANE_GAP if slot.lane else _BOX_GAP)
    return middles


def _spans(
    homes: Sequence[_Slot], widths: Sequence[int], chains: Sequence[Sequence[_Slot]], middles: dict[_Slot, int]
) -> list[tuple[int, int]]:
    """Each column's left and right. The gutter after it widens with the steepest edge that has to cross it."""
    widest: dict[int, int] = defaultdict(int)
    drop: dict[int, int] = defaultdict(int)
    for home, width in zip(homes, widths, strict=True):
        widest[home.column] = max(widest[home.column], width)
    for chain in chains:
        for left, right in pairwise(chain):
            drop[left.column] = max(drop[left.column], abs(middles[left] - middles[right]))
    spans, x = [], _MARGIN
    for column in sorted(widest):
        spans.append((x, x + widest[column]))
        x += widest[column] + min(_NARROWEST_GUTTER + drop[column] // 8, _WIDEST_GUTTER)
    return spans
