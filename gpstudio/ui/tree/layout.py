"""A tidy layout after Reingold and Tilford: subtrees sit as close as their outlines allow, with parents centred."""

from collections.abc import Mapping

from gpstudio.expression.tree import Call, Node, Path

Outline = list[tuple[float, float]]  # the left and right edge at each depth, from the subtree's root


def centres(tree: Node, widths: Mapping[Path, float], gap: float) -> dict[Path, float]:
    """The horizontal centre of every node, with the root at zero."""
    from_parent: dict[Path, float] = {}

    def arrange(node: Node, path: Path) -> Outline:
        below: Outline = []
        places = []
        for position, argument in enumerate(node.arguments if isinstance(node, Call) else ()):
            outline = arrange(argument, (*path, position))
            place = max((right + gap - left for (_, right), (left, _) in zip(below, outline, strict=False)), default=0)
            places.append(place)
            moved = [(left + place, right + place) for left, right in outline]
            shared = [(left, right) for (left, _), (_, right) in zip(below, moved, strict=False)]
            below = shared + below[len(shared) :] + moved[len(shared) :]
        middle = (places[0] + places[-1]) / 2 if places else 0
        from_parent.update({(*path, position): place - middle for position, place in enumerate(places)})
        return [(-widths[path] / 2, widths[path] / 2)] + [(left - middle, right - middle) for left, right in below]

    arrange(tree, ())
    result: dict[Path, float] = {(): 0.0}
    for path in sorted(from_parent, key=len):
        result[path] = result[path[:-1]] + from_parent[path]
    return result
