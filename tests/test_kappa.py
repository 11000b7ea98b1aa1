import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from sidelong import SidelongError, kappa_test, simulate
from sidelong.data.exam import BLANK, DOUBLE_MARK, NOT_SHOWN
from sidelong.statistics.kappa import KappaScorer, kappa_from_table, kappa_of_pair, recode

# Sotaridona, van der Linden & Meijer (2006): Table A2 as printed, with its row of Table A3
# (p_o, p_e, kappa, se, Z), and the standard error by Fleiss, Cohen & Everitt (1969).
APPENDIX = [
    ("7 2 1 0 9 3 5 4 8 2 0 4 6 2 2 0", (0.1818, 0.2251, -0.0559, 0.1066, -0.5245), 0.0665),
    ("14 4 2 0 7 1 4 4 6 4 1 3 3 0 1 1", (0.3091, 0.2962, 0.0183, 0.0946, 0.1938), 0.0776),
    ("17 3 5 5 7 3 3 2 2 2 0 0 4 1 0 1", (0.3818, 0.3686, 0.0209, 0.0892, 0.2344), 0.0838),
    ("23 5 6 6 2 2 0 2 1 2 0 0 4 0 2 0", (0.4545, 0.4383, 0.0288, 0.1027, 0.2808), 0.0815),
    ("28 7 7 8 2 0 0 0 0 2 1 0 0 0 0 0", (0.5273, 0.5098, 0.0357, 0.1593, 0.2241), 0.0587),
]
TABLE_3 = [
    [0.15, 0.60, 0.25],
    [0.80, 0.15, 0.05],
    [0.70, 0.12, 0.18],
    [0.30, 0.17, 0.53],
    [0.40, 0.55, 0.05],
    [0.45, 0.25, 0.30],
]


def naive_kappa(pairs, size, variance):
    n = len(pairs)
    r = [sum(a == v for a, _ in pairs) / n for v in range(size)]
    c = [sum(b == v for _, b in pairs) / n for v in range(size)]
    p_e = sum(x * y for x, y in zip(r, c, strict=True))
    double = sum(
        r[v] * c[w] * (c[v] + r[w] if variance == "fleiss" else r[v] + c[w]) ** 2
        for v in range(size)
        for w in range(size)
    )
    spread = p_e * (1 - p_e) + double - 2 * sum(r[v] * c[v] * (r[v] + c[v]) for v in range(size))
    kappa = (sum(a == b for a, b in pairs) / n - p_e) / (1 - p_e)
    return kappa, math.sqrt(spread / n) / (1 - p_e)


@pytest.fixture(scope="module")
def exam():
    exam = simulate(people=400, items=70, options=5, copiers=0.05, seed=3).exam
    rng = np.random.default_rng(0)
    gaps = rng.choice([BLANK, NOT_SHOWN, DOUBLE_MARK], exam.answers.shape).astype(np.int8)
    return replace(exam, answers=np.where(rng.random(gaps.shape) < 0.08, gaps, exam.answers))


@pytest.mark.parametrize(("cells", "printed", "fleiss_se"), APPENDIX)
def test_table_a3(cells, printed, fleiss_se):
    table = np.array(cells.split(), dtype=int).reshape(4, 4).T
    copier, source = np.repeat(np.indices((4, 4)).reshape(2, -1), table.ravel(), axis=1)
    for test in kappa_test(copier, source), kappa_from_table(table):
        assert np.array_equal(test.table, table)
        assert tuple(round(x, 4) for x in (test.p_o, test.p_e, test.kappa, test.se)) == printed[:4]
        assert test.z == pytest.approx(printed[4], abs=0.001)
        assert test.p == pytest.approx(math.erfc(test.z / math.sqrt(2)) / 2)
        assert 10**test.log10_p == pytest.approx(test.p)
    assert round(kappa_test(copier, source, variance="fleiss").se, 4) == fleiss_se


@pytest.mark.parametrize("rows", [TABLE_3, [dict(zip("abc", r, strict=True)) for r in TABLE_3]])
def test_table_3(rows):
    test = kappa_test("BACCAB", "BABCBB", key="BAACBA", popularity=rows)
    assert test.codes.tolist() == [[3, 1, 2], [1, 2, 3], [1, 3, 2], [2, 3, 1], [2, 1, 3], [1, 3, 2]]
    assert test.table.tolist() == [[3, 0, 0], [1, 0, 1], [0, 0, 1]]
    assert test.warning is None


def test_answers_in_any_container_give_one_result():
    expected = kappa_test("AB-DACBD", "ABCDABB-")
    assert expected.n_items == 6
    assert "liberal" in expected.warning
    for copier, source in [
        ("a,b,,d,a,c,b,d", "A B C D A B B ."),
        ("AB DACBD", pl.Series([*"ABCDABB", None])),
        ([1, 2, math.nan, 4, 1, 3, 2, 4.0], np.array([1, 2, 3, 4, 1, 2, 2, -1])),
    ]:
        assert np.array_equal(kappa_test(copier, source).table, expected.table)


@pytest.mark.parametrize(("copier", "source"), [("AAAA", "AAAA"), ("AB--", "--AB"), ("--", "--")])
def test_undefined_is_nan(copier, source):
    test = kappa_test(copier, source)
    assert all(map(math.isnan, (test.z, test.p, test.power())))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: kappa_test("ABC", "AB"), "the source has 2"),
        (lambda: kappa_test("", ""), "the copier has 0"),
        (lambda: kappa_test(3, 4), "sequence"),
        (lambda: kappa_test([[1, 2]], [[1, 2]]), "flat"),
        (lambda: kappa_test("AB", "AB", variance="cohen"), "published, fleiss"),
        (lambda: kappa_test("AB", "AB", popularity=[[0.5, 0.5]]), "1 rows"),
        (lambda: kappa_test("AC", "AB", popularity=[[0.5, 0.5]] * 2), "2 columns"),
        (lambda: kappa_from_table([[1, 2, 3], [4, 5, 6]]), "square"),
        (lambda: kappa_from_table([[1, -2], [4, 5]]), "from 0 up"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(SidelongError, match=cause):
        call()


@pytest.mark.parametrize("variance", ["published", "fleiss"])
@pytest.mark.parametrize("by", ["none", "unconditional", "ability", "score"])
def test_kernel_equals_the_obvious_version(exam, by, variance):
    recoding = recode(exam, by)
    copiers, sources = np.random.default_rng(1).integers(400, size=(2, 40))
    values = KappaScorer.of(exam.answers, recoding, variance).score(copiers, sources)
    for number, (copier, source) in enumerate(zip(copiers, sources, strict=True)):
        codes = recoding.codes[recoding.group[copier]]
        sheets = zip(codes, exam.answers[copier], exam.answers[source], strict=True)
        pairs = [(code[a], code[b]) for code, a, b in sheets if a >= 0 and b >= 0]
        kappa, se = naive_kappa(pairs, 5, variance)
        assert [column[number] for column in values] == pytest.approx([kappa, se, kappa / se])
        detail = kappa_of_pair(exam, copier, source, recoding, variance)
        assert detail.z == values.z[number]
        assert (detail.p_o - detail.p_e) / (1 - detail.p_e) == pytest.approx(kappa)


@pytest.mark.parametrize("key_first", [True, False])
def test_score_recoding_widens_until_the_group_is_large_enough(exam, key_first):
    recoding = recode(exam, key_first=key_first, smallest_group=60)
    for person in (0, exam.scores.argmin(), exam.scores.argmax()):
        gaps = np.abs(exam.scores - exam.scores[person])
        reach = next(reach for reach in range(71) if (gaps <= reach).sum() >= 60)
        for item, everybody in enumerate(exam.answers.T.tolist()):
            group = exam.answers[gaps <= reach, item].tolist()
            first = exam.key[item] & key_first
            order = sorted(
                (not first[v], -group.count(v), -everybody.count(v), v) for v in range(5)
            )
            codes = recoding.codes[recoding.group[person], item]
            assert [codes[option] for *_, option in order] == [0, 1, 2, 3, 4]


def test_recoding_ignores_row_order_and_works_without_a_key(exam):
    rows = np.random.default_rng(2).permutation(400)
    assert np.array_equal(recode(exam).codes, recode(exam.take_people(rows)).codes)
    keyless = recode(replace(exam, keys=None))
    assert keyless.descriptions == ("by popularity among all 400 people",)
    assert np.array_equal(keyless.codes, recode(exam, "unconditional", key_first=False).codes)


def test_alternative_variance_and_power_match_sampling_from_the_table():
    table = np.array([[60, 14, 6], [20, 32, 8], [24, 16, 20]])
    test = kappa_from_table(table, variance="fleiss")
    rng = np.random.default_rng(4)
    draws = rng.multinomial(200, table.ravel() / 200, size=20_000).reshape(-1, 3, 3) / 200
    p_e = (draws.sum(axis=1) * draws.sum(axis=2)).sum(axis=1)
    kappas = (np.trace(draws, axis1=1, axis2=2) - p_e) / (1 - p_e)
    assert test.alternative_variance == pytest.approx(kappas.var(), rel=0.04)
    assert test.power(1e-8) == pytest.approx((kappas >= 5.612 * test.se).mean(), abs=0.02)
    assert test.power(items=20) < test.power(items=60)


@pytest.mark.parametrize("variance", ["published", "fleiss"])
def test_without_agreement_power_is_alpha(variance):
    test = kappa_from_table(np.outer([5, 3, 2], [2, 2, 6]), variance=variance)
    assert test.alternative_variance == pytest.approx(test.se**2)
    assert test.power(0.03) == pytest.approx(0.03)


def test_warns_when_both_scores_are_extreme_in_one_direction(exam):
    rows = np.argsort(exam.scores)
    assert "lowest quarter" in kappa_of_pair(exam, rows[0], rows[30]).warning
    assert "highest quarter" in kappa_of_pair(exam, rows[-30], rows[-1]).warning
    assert kappa_of_pair(exam, rows[0], rows[-1]).warning is None
    assert kappa_of_pair(exam, rows[200], rows[-1]).warning is None
