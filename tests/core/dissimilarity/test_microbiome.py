"""UniFrac, the sparse kernel, the centered log ratio, rarefaction and step-across, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import gmean, hypergeom

from ordina.analyses.inputs.sources import resolve_source
from ordina.core.dissimilarity.tabular.newick import parse_newick
from ordina.core.errors import InputError
from ordina.schemas.inputs import Queries
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest
from testkit import workloads

ROUTE = "/v1/distances"
LIMITS = Limits()


def resolve_table(rows, columns=None, queries=None, **options):
    request = SourceRequest(observations={"rows": np.array(rows, float), "columns": columns}, **options)
    return resolve_source(request, LIMITS, queries=None if queries is None else Queries(rows=queries))


def compute_matrix(rows, **options):
    return resolve_table(rows, **options).source.compute_block(slice(None), slice(None))


def generate_branches(tip_count, rng):
    """Return a random multifurcating tree as Newick, and each branch as its length and the tips below it."""
    subtrees, branches = [(f"t{tip}", [tip]) for tip in range(tip_count)], []
    while len(subtrees) > 1:
        children = [subtrees.pop(rng.integers(len(subtrees))) for _ in range(min(rng.integers(1, 4), len(subtrees)))]
        lengths = rng.integers(0, 9, len(children)) / 7
        branches += [(length, tips) for length, (_, tips) in zip(lengths, children, strict=True)]
        text = ",".join(f"{text}:{length}" for length, (text, _) in zip(lengths, children, strict=True))
        subtrees.append((f"({text})", [tip for _, tips in children for tip in tips]))
    return f"{subtrees[0][0]};", branches


@pytest.mark.parametrize("seed", range(4))
def test_unifrac_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    tip_count = [5, 40, 100, 300][seed]
    tree, branches = generate_branches(tip_count, rng)
    counts = workloads.generate_sparse_counts(37, seed, tip_count, 0.3) * rng.random(tip_count)
    used_tips = rng.permutation(tip_count)[: tip_count - tip_count // 4]
    counts[:, np.setdiff1d(np.arange(tip_count), used_tips)] = 0
    counts[:, used_tips[0]] += 1
    lengths = np.array([length for length, _ in branches])
    fractions = np.column_stack([counts[:, tips].sum(axis=1) / counts.sum(axis=1) for _, tips in branches])
    cases = [
        ({"metric": "unweighted_unifrac"}, lambda p, q: lengths @ ((p > 0) ^ (q > 0)) / (lengths @ (p + q > 0) or 1)),
        ({"metric": "weighted_unifrac"}, lambda p, q: lengths @ abs(p - q)),
        (
            {"metric": "weighted_unifrac", "normalize": True},
            lambda p, q: lengths @ abs(p - q) / (lengths @ (p + q) or 1),
        ),
    ]
    for options, compute_distance in cases:
        actual = compute_matrix(counts[:, used_tips], columns=[f"t{tip}" for tip in used_tips], tree=tree, **options)
        assert_allclose(actual, squareform(pdist(fractions, compute_distance)), atol=1e-13)
        assert_array_equal(actual, actual.T)
        assert not actual.diagonal().any()


def test_unifrac_on_a_tree_deeper_than_the_recursion_limit():
    depth = 5_000
    tree = "(" * depth + "first:1" + "".join(f",t{index}:1):1" for index in range(depth - 1)) + ",last:1);"
    assert compute_matrix(np.eye(2), columns=["first", "last"], tree=tree, metric="weighted_unifrac")[0, 1] == depth + 1


def test_unifrac_of_empty_rows():
    options = {"tree": "(1:1,2:3);", "metric": "unweighted_unifrac"}
    assert squareform(compute_matrix([[0, 0], [0, 0], [1, 0]], **options)).tolist() == [0, 1, 1]


def test_newick_quotes_comments_and_whitespace():
    tree = parse_newick("\ufeff[&R] ( ('it''s (a)' : 1e-1, b_c[note]:2 )95/0.9:0.5 ,\r\n d e:3 ) root ;\n")
    assert tree.parents == [-1, 0, 1, 1, 0]
    assert tree.lengths[1:] == [0.5, 0.1, 2, 3]
    assert tree.tip_names == {2: "it's (a)", 3: "b_c", 4: "d e"}
    assert (
        compute_matrix(np.eye(2), columns=["b c", "d_e"], tree="(b_c:1,'d e':2);", metric="weighted_unifrac")[0, 1] == 3
    )


@pytest.mark.parametrize(
    "tree",
    [
        *(None, "", "a,b", "(a:1,b:1", "(a:1,b:1));", "(a:1,b:1);(a:1,b:1);", "(a:1,b:x);", "(a:1,b:nan);"),
        *("(a:1,b:);", "(a:1:2,b:1);", "('a:1,b:1);", "(a:1,b:1)[;", "(a:1(b:1));", "(a,b);", "(a:1,b:-1);"),
        *("(a:1,c:1);", "(a:1,a:1,b:1);", "(a:1,(c:1)b:1);"),
    ],
)
def test_invalid_tree_is_rejected(client, tree):
    body = {"observations": {"columns": ["a", "b"], "rows": [[1, 2]]}, "metric": "weighted_unifrac", "tree": tree}
    assert client.post_invalid(ROUTE, **body)["field"] == "tree"


def test_random_text_is_a_tree_or_an_input_error():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(400):
        tokens = list("((a:1,b:2):1,c:3);")
        tokens[rng.integers(len(tokens))] = rng.choice(["", *"(),:;[]'\" a1\n"])
        try:
            compute_matrix(np.eye(2), columns=["a", "c"], tree="".join(tokens), metric="unweighted_unifrac")
            outcomes.add("valid")
        except InputError as error:
            outcomes.add(error.errors[0]["field"])
    assert outcomes == {"valid", "tree"}


@pytest.mark.parametrize(("column_count", "density"), [(256, 0.3), (3_000, 0.005), (1_100, 0.1)])
def test_sparse_bray_curtis_matches_scipy(column_count, density):
    counts = workloads.generate_sparse_counts(140, 0, column_count, density)
    counts[:, -1] += counts.sum(axis=1) == 0
    counts[5] = counts[70]
    resolved = resolve_table(counts, metric="bray_curtis")
    assert resolved.distances.metric.is_sparse
    assert_array_equal(resolved.source.compute_condensed(), pdist(counts, "braycurtis"))
    actual = compute_matrix(counts, metric="ruzicka", transform=["sqrt"])
    bray_curtis = squareform(pdist(np.sqrt(counts), "braycurtis"))
    assert_allclose(actual, 2 * bray_curtis / (1 + bray_curtis), rtol=1e-12)
    assert_array_equal(actual, actual.T)


def test_clr_gives_the_aitchison_distance(client):
    counts = np.array([[4, 0, 12], [9, 1, 0], [3, 25, 6]])
    body = {"observations": {"rows": counts.tolist()}, "transform": ["clr"], "layout": "condensed"}
    (suggestion,) = client.post_invalid(ROUTE, **body)["suggestions"]
    expected = pdist(np.log((counts + 1) / gmean(counts + 1, axis=1, keepdims=True)))
    assert_allclose(client.post_json(ROUTE, **body, **suggestion["options"])["condensed"], expected)
    assert client.post_invalid(ROUTE, **body | {"transform": ["sqrt"]}, pseudocount=1)["field"] == "pseudocount"


def test_rarefied_counts_are_hypergeometric_and_independent_of_other_rows():
    rows = np.array([[30, index, 70 - index, 0] for index in range(71)] + [[9, 9, 1, 0]])
    samples = [resolve_table(rows, rarefy=20, seed=seed) for seed in range(20)]
    values = np.concatenate([sample.compared_table.values for sample in samples])
    assert samples[0].dropped["rows"] == ["72"]
    assert (values.sum(axis=1) == 20).all()
    assert (values <= np.tile(rows[:-1], (20, 1))).all()
    assert_allclose([values[:, 0].mean(), values[:, 0].var()], hypergeom(100, 30, 20).stats(), rtol=0.1)
    assert_array_equal(resolve_table(rows[9::-1], rarefy=20).compared_table.values, values[9::-1])


@pytest.mark.parametrize("cell", [1.5, -1, None, 1e12])
def test_rarefy_needs_counts(client, cell):
    assert client.post_invalid(ROUTE, observations={"rows": [[5, 5], [9, cell]]}, rarefy=2)["row"] == "2"


def test_step_across_replaces_large_values_by_shortest_paths():
    rng = np.random.default_rng(0)
    counts = np.maximum(10 - np.abs(rng.uniform(0, 60, (153, 1)) - np.arange(60)), 0) * rng.uniform(0.5, 2, (153, 60))
    base = cdist(counts, counts[:150], "braycurtis")
    steps = np.where(base < 0.9, base, np.inf)
    paths = shortest_path(csgraph_from_dense(steps[:150], null_value=np.inf))
    expected = np.where(base < 0.9, base, (steps[:, :, None] + paths).min(axis=1))
    actual = compute_matrix(counts[:150], queries=counts[150:], metric="bray_curtis", step_across=0.9)
    assert expected.max() > 2
    assert_allclose(actual, expected)
    assert_array_equal(actual[:150], actual[:150].T)


def test_step_across_fills_unknown_pairs_and_names_a_disconnected_row(client):
    body = {"observations": {"rows": [[0, None], [1, 1], [None, 3]]}, "metric": "chebyshev", "layout": "condensed"}
    assert client.post_json(ROUTE, **body, step_across=5)["condensed"] == [1, 3, 2]
    error = client.post_invalid(ROUTE, **body, step_across=2)
    assert (error["field"], error["row"]) == ("step_across", "3")


def test_tree_is_a_file_in_a_form(client):
    response = client.post_file(
        ROUTE, b"id,a,b\nx,1,0\ny,0,1\n", files={"tree": b"(a:1,b:2);"}, metric="weighted_unifrac"
    )
    assert response.json()["matrix"] == [[0, 3], [3, 0]]
    assert "tree" not in response.json()["options"]
