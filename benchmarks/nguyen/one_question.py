"""Figure 3: the error in workers' rates against the number of items, in citation screening."""

from functools import partial
from itertools import product

import numpy as np
import polars as pl
from scipy.stats import ttest_rel

from benchmarks.nguyen import measures
from benchmarks.nguyen.measures import RATES
from benchmarks.tables import public_set, show
from crowdtally.labels.inputs import build_table
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.models.majority_vote import MajorityVote
from crowdtally.labels.models.two_coin import TwoCoin
from crowdtally.labels.simulate import simulate_crowd

METHODS = {
    "Majority vote": MajorityVote,
    "Two Coin": TwoCoin,
    "DiagCov": partial(CorrelatedWorkers, covariance="diagonal"),
    "FullCov": partial(CorrelatedWorkers, covariance="full"),
}
PRIORS = {"Beta(1, 1)": (1, 1), "Beta(4, 1)": (4, 1)}
SHARES = (0.03, 0.06, 0.12, 0.2, 0.33)


def simulated_embase():
    """A crowd with EMBASE's published size, imbalance, skewed workload and mean rates.

    The sizes of the groups, their spread and the correlation of -0.5 are our own choices.
    """
    crowd = simulate_crowd(
        151_224,
        labels_per_item=3,
        class_shares=[0.96, 0.04],
        groups={"expert": 46, "novice": 530},
        mean={"expert": np.array([3.8, 2.2]), "novice": np.array([2.95, 1.35])},
        covariance=np.array([[0.6, -0.3], [-0.3, 0.6]]),
        activity=2.0,
    )
    return crowd.labels.cast(pl.String), crowd.truth.cast(pl.String), crowd.groups.cast(pl.String)


def errors(labels, truth, groups, runs):
    true, rows = measures.observed_rates(labels, truth), []
    for share, run in product(SHARES, range(runs)):
        sample = measures.some_items(labels, share, run)
        table = build_table(sample, groups=groups)
        for (prior, counts), (method, model) in product(PRIORS.items(), METHODS.items()):
            fitted = model(prior=counts).fit_table(table).worker_table()
            where = {"prior": prior, "method": method, "items": sample["item"].n_unique()}
            rows.append(where | measures.rmse(fitted, true))
    return pl.DataFrame(rows)


def paired_tests(results):
    """Full against diagonal covariance, paired by sample, from the uniform prior."""
    full, diagonal = (results.filter(prior="Beta(1, 1)", method=m) for m in ("FullCov", "DiagCov"))
    for rate in RATES:
        test = ttest_rel(full[rate], diagonal[rate])
        print(
            f"Full less diagonal, {rate}: {(full[rate] - diagonal[rate]).mean():+.4f}, "
            f"paired t({test.df}) = {test.statistic:.2f}, p = {test.pvalue:.2g}"
        )


def figure_3(runs):
    sets = {
        name: (*public_set(name), None) for name in ("screen_appendicitis", "screen_protonbeam")
    }
    for name, data in (sets | {"simulated_embase": simulated_embase()}).items():
        results = errors(*data, runs)
        figure, grid = measures.panels(2, 2)
        for axes, (prior, rate) in zip(grid.flat, product(PRIORS, RATES), strict=True):
            measures.draw_errors(axes, results.filter(prior=prior), "items", rate, prior)
        figure.suptitle(name)
        measures.save(figure, f"3-{name}")
        means = results.group_by("prior", "method", maintain_order=True).agg(pl.mean(*RATES))
        show(f"Figure 3, {name}: mean RMSE over the sample sizes", means)
        paired_tests(results)
