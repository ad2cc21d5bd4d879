"""Properties of the moves and of the normal form, on the compiled kernels themselves."""

import numba
import numpy as np
import pytest

from gpstudio.expression.algebra import to_sum
from gpstudio.expression.functions import DEFAULT_FUNCTIONS, FUNCTIONS, SELECTABLE_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.linking import KernelCompiler
from gpstudio.kernels.machine import OPCODES
from gpstudio.search.auto.crossover import crossover
from gpstudio.search.auto.genome import BRACKETS, GENOME, MAX_GENES, SPARE_GENES, GeneKind
from gpstudio.search.auto.grammar import build_grammar
from gpstudio.search.auto.moves import Move
from gpstudio.search.auto.mutation import grow, mutate, start_randomly
from gpstudio.search.auto.normal_form import normalise
from gpstudio.search.auto.records import SCRATCH
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.auto.translation import encode

CROSSOVER, RANDOM_START, NORMALISE = range(len(Move), len(Move) + 3)
FUNCTION_SETS = [("add", "mul"), ("add", "sub", "mul", "div", "sin"), DEFAULT_FUNCTIONS, SELECTABLE_FUNCTIONS]
NAMES = {op: name for name, op in OPCODES.items()}


@numba.njit(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=KernelCompiler)
def call_kernel(memory, grammar, rows, donor, step):
    """Python cannot call these kernels itself. One caller for all of them is compiled only once."""
    if step == NORMALISE:
        return normalise(memory, memory.child, grammar)
    if step == RANDOM_START:
        start_randomly(memory, grammar)
    elif step == CROSSOVER:
        crossover(memory, grammar, donor)
    elif step <= Move.GROW_INSIDE_FACTOR:
        grow(memory, grammar, rows, step)
    else:
        mutate(memory, grammar, step)
    return not memory.child.is_spoilt


class Breeder:
    def __init__(self, functions=DEFAULT_FUNCTIONS):
        a, b = np.random.default_rng(0).uniform(0.5, 2, (2, 64))
        self.data = ScaledData(Problem({"a": a, "b": b}, a + 3 * a * a / b), can_subtract=True)
        self.grammar = build_grammar(self.data, functions)
        self.rows = self.data.stage(np.arange(64), is_relative=False).rows

    def apply(self, step, genome=None, seed=0, donor=None):
        """The child, or None if it is too long or the grammar refuses it."""
        memory, child = scratch(SCRATCH), np.zeros(1, GENOME)
        memory["child"] = child[0] if genome is None else genome
        memory["machine"]["random"]["state"] = seed
        is_valid = call_kernel(memory, self.grammar, self.rows, child[0] if donor is None else donor, int(step))
        child[0] = memory["child"]
        return child[0] if is_valid else None

    def genome_of(self, text):
        return genome_with(encode([to_sum(parse_formula(text))], self.data, {}))

    def lineage(self, length):
        """Each step of a random walk through the moves: its parent, its move, the child and its normal form."""
        rng, pool = np.random.default_rng(1), [self.apply(NORMALISE, self.genome_of("a + 2*a*b"))]
        for seed in range(length):
            parent, donor, step = pool[rng.integers(len(pool))], pool[-1], seed % NORMALISE
            if (child := self.apply(step, parent, seed, donor)) is not None:
                normal = self.apply(NORMALISE, child)
                yield parent, step, child, normal
                if normal is not None:
                    pool.append(normal)

    def values(self, genome):
        """A slow, obvious reading of a genome on the scaled rows."""

        def value_of(gene, children):
            if gene["kind"] == GeneKind.TERM:
                return gene["value"] * np.prod([np.ones(64), *(value_of(*child) for child in children)], axis=0)
            if gene["kind"] == GeneKind.VARIABLE:
                return self.rows.columns[gene["variable"]] ** gene["value"]
            total = sum(value_of(*child) for child in children)
            function = gene["function"]
            return (total if function == BRACKETS else FUNCTIONS[NAMES[function]].definition(total)) ** gene["value"]

        return value_of(*nested(genes_of(genome)))


def genes_of(genome):
    return genome["genes"][: genome["length"]]


def genome_with(genes):
    genome = np.zeros(1, GENOME)[0]
    genome["length"], genome["genes"][: len(genes)] = len(genes), genes
    return genome


def nested(genes):
    starts = np.flatnonzero(genes["depth"] == genes["depth"][0] + 1)
    return genes[0], [nested(part) for part in np.split(genes, starts)[1:]]


def reversed_siblings(gene, children):
    return [gene, *(inner for child in children[::-1] for inner in reversed_siblings(*child))]


@pytest.fixture(scope="module", params=FUNCTION_SETS, ids=len)
def walk(request):
    breeder = Breeder(request.param)
    return request.param, breeder, list(breeder.lineage(1500))


def test_every_move_leaves_a_well_formed_genome_of_ticked_functions(walk):
    functions, _, steps = walk
    for _, step, child, _ in steps:
        genes = genes_of(child)
        depths, kinds = genes["depth"].astype(int), genes["kind"]
        assert len(genes) <= MAX_GENES - SPARE_GENES, step
        assert depths[0] == 0 and (depths[1:] > 0).all(), step
        assert (np.diff(depths) <= (kinds[:-1] != GeneKind.VARIABLE)).all(), step
        assert ((kinds == GeneKind.TERM) == (depths % 2 == 1)).all(), step
        assert set(genes["function"]) <= {BRACKETS, *(OPCODES[name] for name in functions)}, step
        assert (genes["variable"] < 2).all(), step


def test_every_move_changes_some_parents():
    steps = Breeder().lineage(1500)
    changing = {step for parent, step, child, _ in steps if genes_of(parent).tolist() != genes_of(child).tolist()}
    assert changing == {*Move, CROSSOVER, RANDOM_START}


def test_a_seed_gives_the_same_children_whatever_the_scratch_memory_held(walk):
    _, breeder, steps = walk
    for (*_, first, _), (*_, again, _) in zip(steps, breeder.lineage(300), strict=False):
        assert repr(genes_of(first).tolist()) == repr(genes_of(again).tolist())


def test_the_normal_form_is_a_fixed_point_that_ignores_the_order_of_siblings(walk):
    _, breeder, steps = walk
    normals = [normal for *_, normal in steps if normal is not None and np.isfinite(genes_of(normal)["value"]).all()]
    assert len(normals) > 500
    for normal in normals:
        mirrored = genome_with(reversed_siblings(*nested(genes_of(normal))))
        for again in (breeder.apply(NORMALISE, normal), breeder.apply(NORMALISE, mirrored)):
            for field in ("length", "cost", "shape", "family"):
                assert again[field] == normal[field], field


def test_without_division_or_powers_every_exponent_is_a_positive_whole_number():
    for *_, normal in Breeder(("add", "mul")).lineage(600):
        if normal is not None:
            exponents = genes_of(normal)["value"][genes_of(normal)["kind"] != GeneKind.TERM]
            assert (exponents >= 1).all() and (exponents % 1 == 0).all()


def test_the_shape_ignores_fitted_numbers_but_not_the_form():
    breeder = Breeder()
    texts = ("2*a + sin(3.3*b)", "7*a - 4*sin(5.1*b)", "2*b + sin(3.3*a)", "2*a + cos(3.3*b)", "2*a*a + sin(3.3*b)")
    first, *others = (breeder.apply(NORMALISE, breeder.genome_of(text))["shape"] for text in texts)
    assert [shape == first for shape in others] == [True, False, False, False]


@pytest.mark.parametrize(
    ("move", "text"),
    [
        (Move.FACTOR_OUT, "2*a*b + 3*a*a/b - 5*b + 1"),
        (Move.FACTOR_OUT, "exp(2*a*b + 0.3*a*a) + b"),
        (Move.MULTIPLY_OUT, "3*a*(2*b - 0.7/a + 1) + b"),
        (Move.MULTIPLY_OUT, "sin(b*(a + 2*b)*(a + 2*b))"),
    ],
)
def test_restructuring_and_then_normalising_keeps_the_value(move, text):
    breeder = Breeder()
    parent = breeder.apply(NORMALISE, breeder.genome_of(text))
    children = [breeder.apply(move, parent, seed) for seed in range(30)]
    # Taking a factor out of one term alone leaves a bracketed number, which the normal form drops for a refit.
    new_forms = [form for child in children if (form := breeder.apply(NORMALISE, child))["shape"] != parent["shape"]]
    assert new_forms
    for child in (*children, *new_forms):
        np.testing.assert_allclose(breeder.values(child), breeder.values(parent), rtol=1e-10, atol=1e-12)
