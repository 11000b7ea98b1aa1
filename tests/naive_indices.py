"""Slow, obvious pair indices on plain lists. None is a blank; `key` holds one option an item."""

import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from scipy import optimize, stats


def normal(z):
    return z, stats.norm.sf(z)


def standardised(matches, chances, correction=0.0):
    variance = sum(p * (1 - p) for p in chances)
    return normal((matches - correction - sum(chances)) / math.sqrt(variance))


def at_least(matches, chances):
    mass = [1.0]
    for p in chances:
        mass = np.convolve(mass, [1 - p, p])
    return matches, sum(mass[matches:])


class Naive:
    """Each method takes the rows of the copier and the source and gives (statistic, p)."""

    def __init__(self, sheets, key, options, chances=None):
        self.sheets, self.key, self.options, self.chances = sheets, key, options, chances
        self.items = range(len(key))
        self.everybody = range(len(sheets))

    def both(self, c, s):
        return [i for i in self.items if None not in (self.sheets[c][i], self.sheets[s][i])]

    def same(self, c, s):
        return [i for i in self.both(c, s) if self.sheets[c][i] == self.sheets[s][i]]

    def wrong(self, j):
        return {i for i in self.items if self.sheets[j][i] not in (None, self.key[i])}

    def right(self, j):
        return {i for i in self.items if self.sheets[j][i] == self.key[i]}

    def same_wrong(self, c, s):
        return len(self.wrong(c).intersection(self.same(c, s)))

    def given_source(self, c, s):
        return [self.chances[c][i][self.sheets[s][i]] for i in self.both(c, s)]

    def both_random(self, c, s):
        return [float(np.dot(self.chances[c][i], self.chances[s][i])) for i in self.both(c, s)]

    def omega(self, c, s):
        return standardised(len(self.same(c, s)), self.given_source(c, s))

    def omega_symmetric(self, c, s):
        return standardised(len(self.same(c, s)), self.both_random(c, s))

    def omega_weighted(self, c, s):
        terms = list(zip(self.both(c, s), self.both_random(c, s), strict=True))
        excess = sum(-math.log(p) * ((i in self.same(c, s)) - p) for i, p in terms)
        return normal(excess / math.sqrt(sum(math.log(p) ** 2 * p * (1 - p) for _, p in terms)))

    def gbt(self, c, s):
        return at_least(len(self.same(c, s)), self.given_source(c, s))

    def gbt_symmetric(self, c, s):
        return at_least(len(self.same(c, s)), self.both_random(c, s))

    def m4(self, c, s):
        law = {(0, 0): 1.0}
        for i, match in zip(self.both(c, s), self.both_random(c, s), strict=True):
            right = self.chances[c][i][self.key[i]] * self.chances[s][i][self.key[i]]
            law, before = defaultdict(float), law
            for (r, w), mass in before.items():
                law[r + 1, w] += mass * right
                law[r, w + 1] += mass * (match - right)
                law[r, w] += mass * (1 - match)

        def tail(cell):
            return sum(m for (r, w), m in law.items() if r >= cell[0] and w >= cell[1])

        matches, wrong = len(self.same(c, s)), self.same_wrong(c, s)
        observed = tail((matches - wrong, wrong))
        return matches, sum(mass for cell, mass in law.items() if tail(cell) <= observed)

    def groups(self, without=None):
        groups = defaultdict(list)
        for j in self.everybody:
            if j != without:
                groups[len(self.wrong(j))].append(j)
        return groups

    def group_means(self, s, without):
        groups = self.groups(without)
        return {w: np.mean([self.same_wrong(j, s) for j in group]) for w, group in groups.items()}

    def binomial(self, c, s, rate):
        shared = self.same_wrong(c, s)
        return shared, stats.binom.sf(shared - 1, len(self.wrong(s)), rate)

    def k(self, c, s):
        mean = self.group_means(s, None)[len(self.wrong(c))]
        return self.binomial(c, s, mean / len(self.wrong(s)))

    def k1(self, c, s, degree=1):
        means = self.group_means(s, s)
        curve = np.polyfit(list(means), list(means.values()), degree)
        rate = np.polyval(curve, len(self.wrong(c))) / len(self.wrong(s))
        return self.binomial(c, s, 0.001 if rate <= 0 else 0.999 if rate >= 1 else rate)

    def k2(self, c, s):
        return self.k1(c, s, 2)

    def poisson(self, c, observed, means, most):
        x, y = np.array(list(means)) / 10, np.array(list(means.values()))

        def score(b):
            residuals = y - np.exp(b[0] + b[1] * x)
            return [residuals.sum(), residuals @ x]

        b = optimize.root(score, [0, 0], tol=1e-13).x
        mean = min(math.exp(b[0] + b[1] * len(self.wrong(c)) / 10), most)
        return observed, stats.poisson.pmf(range(observed, most + 1), mean).sum()

    def s1(self, c, s):
        return self.poisson(c, self.same_wrong(c, s), self.group_means(s, s), len(self.wrong(s)))

    def s2(self, c, s):
        def credit(j, group):
            total = 0.0
            for i in self.right(j) & self.right(s):
                g = 1 / self.options[i]
                share = np.mean([self.sheets[other][i] == self.key[i] for other in group])
                total += (math.e * (1 + g) / (1 - g)) ** (-share * (1 + g) / g)
            return total

        groups, means = self.groups(s), self.group_means(s, s)
        for w, group in groups.items():
            means[w] += math.ceil(np.mean([credit(j, group) for j in group]))
        observed = self.same_wrong(c, s) + math.ceil(credit(c, groups[len(self.wrong(c))]))
        return self.poisson(c, observed, means, len(self.key))

    def counts(self, i):
        return Counter(sheet[i] for sheet in self.sheets if sheet[i] is not None)

    def ease(self, i):
        return self.counts(i)[self.key[i]] / self.counts(i).total()

    def appeal(self, i):
        wrong = {option: n for option, n in self.counts(i).items() if option != self.key[i]}
        return {option: n / sum(wrong.values()) for option, n in wrong.items()}

    def g2(self, c, s):
        return standardised(len(self.same(c, s)), self.broken_line(c, s))

    def g2_exact(self, c, s):
        return at_least(len(self.same(c, s)), self.broken_line(c, s))

    def broken_line(self, c, s):
        answered, chances = self.both(c, c), []
        knots = [0, sum(map(self.ease, answered)), len(answered)]
        for i in self.both(c, s):
            right = np.interp(len(self.right(c)), knots, [0, self.ease(i), 1])
            theirs = self.sheets[s][i]
            chances.append(right if theirs == self.key[i] else (1 - right) * self.appeal(i)[theirs])
        return chances

    def contour(self, j):
        def chances(a):
            return {i: (1 - (1 - self.ease(i)) ** a) ** (1 / a) for i in self.both(j, j)}

        score = len(self.right(j))
        return chances(optimize.brentq(lambda a: sum(chances(a).values()) - score, 0.01, 100))

    def wesolowsky(self, c, s):
        ours, theirs = self.contour(c), self.contour(s)
        chances = [
            ours[i] * theirs[i]
            + (1 - ours[i]) * (1 - theirs[i]) * sum(d**2 for d in self.appeal(i).values())
            for i in self.both(c, s)
        ]
        return standardised(len(self.same(c, s)), chances, 0.5)

    def residual(self, measure, c, s):
        x, y = np.array([measure(*pair) for pair in combinations(self.everybody, 2)]).T
        line = np.polyfit(x, y, 1)
        covariate, outcome = measure(c, s)
        spread = np.std(y - np.polyval(line, x), ddof=2)
        return normal((outcome - np.polyval(line, covariate)) / spread)

    def angoff_b(self, c, s):
        def measure(a, b):
            return len(self.wrong(a)) * len(self.wrong(b)), self.same_wrong(a, b)

        return self.residual(measure, c, s)

    def angoff_h(self, c, s):
        def measure(a, b):
            same, wrong = self.same(a, b), self.wrong(a)
            marks = "".join("w" * (i in wrong) if i in same else "|" for i in self.both(a, b))
            return min(len(wrong), len(self.wrong(b))), max(map(len, marks.split("|")))

        return self.residual(measure, c, s)

    def error_similarity(self, c, s):
        pairs = list(combinations(self.everybody, 2))
        common = sum(len(self.wrong(a) & self.wrong(b)) for a, b in pairs)
        chance = sum(self.same_wrong(*pair) for pair in pairs) / common
        return at_least(self.same_wrong(c, s), [chance] * len(self.wrong(c) & self.wrong(s)))

    def harpp_hogan(self, c, s):
        differences = sum(self.sheets[c][i] != self.sheets[s][i] for i in self.items)
        return self.same_wrong(c, s) / differences, math.nan

    def shifted_binomial(self, c, s):
        missed = self.wrong(s).intersection(self.both(c, s))
        return at_least(self.same_wrong(c, s), [1 / self.options[i] for i in missed])
