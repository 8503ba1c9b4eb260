"""A log-linear model of the next pitch with dicts for its weights, learned by AdaGrad."""

import math
from collections import Counter, defaultdict

END = "end"


class PlainExpectation:
    """Each feature maps the pitches so far, and a candidate or END, to the key of its weight."""

    def __init__(self, features, fixed, rate):
        self.features, self.fixed, self.rate = features, fixed, rate
        self.weights, self.squares = defaultdict(float), defaultdict(float)

    def _keys(self, heard, candidate):
        return [(name, it(heard, candidate)) for name, it in self.features.items()]

    def probabilities(self, heard):
        scores = [
            math.exp(
                self.fixed(heard, it) + sum(self.weights[key] for key in self._keys(heard, it))
            )
            for it in (*range(128), END)
        ]
        return [it / sum(scores) for it in scores]

    def learn(self, melody):
        gradient = Counter()
        for count, coming in enumerate([*melody[1:], END], 1):
            heard = melody[:count]
            for candidate, share in zip((*range(128), END), self.probabilities(heard), strict=True):
                for key in self._keys(heard, candidate):
                    gradient[key] += (candidate == coming) - share
        for key, slope in gradient.items():
            self.squares[key] += slope**2
            self.weights[key] += self.rate * slope / math.sqrt(1 + self.squares[key])
