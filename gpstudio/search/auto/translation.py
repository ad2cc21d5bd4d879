"""Between genomes, in scaled units, and sums of products in the user's."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from gpstudio.expression.algebra import Applied, Exact, Factor, Sum, Term, add, apply, inner_sums, multiply, scaled
from gpstudio.expression.definitions import Definitions
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.kernels.machine import OPCODES
from gpstudio.search.auto.genome import BRACKETS, GENE, GeneKind, Genome
from gpstudio.search.auto.rules import FIRST_DEFINED
from gpstudio.search.auto.scaling import ScaledData


def function_numbers(defined: Iterable[str]) -> dict[str, int]:
    """What a gene calls each function of the table, and each of the user's."""
    numbers = {name: op.value for name, op in OPCODES.items()}
    return numbers | {name: number for number, name in enumerate(defined, FIRST_DEFINED)}


def decode(genome: Genome, data: ScaledData, definitions: Definitions) -> list[Sum]:
    """One sum for each part. Raises ArithmeticError or ValueError if a number overflows in the user's units."""
    names = {number: name for name, number in function_numbers(definitions).items()}
    # What each depth has gathered for the next gene above it: terms with their arguments, or factors.
    terms: dict[int, list[tuple[int, Term]]] = {}
    factors: dict[int, list[Factor]] = {}
    for kind, depth, function, argument, variable, is_free, _, _, value in genome["genes"][1 : genome["length"]][
        ::-1
    ].tolist():
        if kind == GeneKind.TERM:
            terms.setdefault(depth, []).append((argument, multiply(value, factors.pop(depth + 1, []))))
            continue
        base: Sum
        if kind == GeneKind.VARIABLE:
            base = Sum((Term(1 / data.scales[variable], (Factor(data.problem.names[variable], Exact(1.0)),)),))
        elif function == BRACKETS:
            base = add(term for _, term in terms.pop(depth + 1))
        else:
            name, inside = names[function], terms.pop(depth + 1)
            places = range(len(definitions[name].parameters) if name in definitions else FUNCTIONS[name].arity)
            base = apply(name, *(add(term for its_place, term in inside if its_place == place) for place in places))
        factors.setdefault(depth, []).append(Factor(base, value if is_free else Exact(value)))
    return [
        scaled(add(term for its_part, term in terms[1] if its_part == part), scale)
        for part, scale in enumerate(data.output_scales)
    ]


def encode(parts: Sequence[Sum], data: ScaledData, definitions: Definitions) -> np.ndarray:
    """The genes of one sum for each part. Raises ValueError if one uses a column that the breeder does not."""
    numbers = function_numbers(definitions)
    genes = [(GeneKind.GROUP, 0, BRACKETS, 0, 0, False, False, False, 1.0)]

    def add_sum(inner: Sum, depth: int, argument: int) -> None:
        for coefficient, factors in inner.terms:
            sizes = [data.scales[data.problem.names.index(b)] ** power for b, power in factors if isinstance(b, str)]
            genes.append((GeneKind.TERM, depth, 0, argument, 0, False, False, False, coefficient * math.prod(sizes)))
            for factor in factors:
                base, is_free = factor.base, not isinstance(factor.exponent, Exact)
                variable = data.problem.names.index(base) if isinstance(base, str) else 0
                function = numbers[base.function] if isinstance(base, Applied) else BRACKETS
                kind = GeneKind.VARIABLE if isinstance(base, str) else GeneKind.GROUP
                genes.append((kind, depth + 1, function, 0, variable, is_free, False, False, factor.exponent))
                for place, argument_sum in enumerate(inner_sums(factor)):
                    add_sum(argument_sum, depth + 2, place)

    for part, (form, scale) in enumerate(zip(parts, data.output_scales, strict=True)):
        add_sum(scaled(form, 1 / scale), 1, part)
    return np.array(genes, GENE)
