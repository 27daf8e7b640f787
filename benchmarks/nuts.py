"""Check the correlated model's variational posterior against NumPyro's NUTS on small data.

NUTS samples the same likelihood, with each item's class summed out. It also samples the
population's mean and covariance, under weak priors, where we estimate them.
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import polars as pl
from numpyro.diagnostics import split_gelman_rubin
from numpyro.infer import MCMC, NUTS, init_to_median

from benchmarks.tables import public_set, show
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.simulate import simulate_crowd

PADDED = (300, 40, 2)
"""One shape for every set, so that the sampler compiles once. Empty rows add no evidence."""


def crowd(counts):
    """`counts` is (items, workers, 2). Rates are specificity and then sensitivity."""
    mean = numpyro.sample("mean", dist.Normal(1.4, 1).expand([2]))
    spread = numpyro.sample("spread", dist.LogNormal(0, 0.5).expand([2]))
    r = 2 * numpyro.sample("correlation", dist.Beta(2, 2)) - 1
    root = spread[:, None] * jnp.array([[1, 0], [r, jnp.sqrt(1 - r**2)]])
    noise = numpyro.sample("noise", dist.Normal().expand([counts.shape[1], 2]))
    logits = mean + noise @ root.T
    numpyro.deterministic("rates", jax.nn.sigmoid(logits))
    shares = numpyro.sample("shares", dist.Dirichlet(jnp.ones(2)))
    joint = (
        jnp.log(shares)
        + jnp.einsum("iwk,wk->ik", counts, jax.nn.log_sigmoid(logits))
        + jnp.einsum("iwk,wk->ik", counts[:, :, ::-1], jax.nn.log_sigmoid(-logits))
    )
    numpyro.factor("labels", jax.nn.logsumexp(joint, axis=1).sum())
    numpyro.deterministic("positive", jax.nn.softmax(joint)[:, 1])


def compare(sampler, fit):
    question = fit.table_.questions[0]
    n_items, n_workers = len(question.items), len(fit.table_.workers)
    counts = np.zeros(PADDED)
    counts[:n_items, :n_workers] = question.counts.toarray().reshape(n_items, n_workers, 2)
    sampler.run(jax.random.key(0), counts)
    draws = {name: np.asarray(values) for name, values in sampler.get_samples().items()}
    rates, positive = draws["rates"][:, :n_workers], draws["positive"][:, :n_items]
    workers = fit.worker_table()
    middle, low, high = (
        workers.select(f"specificity{end}", f"sensitivity{end}").to_numpy()
        for end in ("", "_low", "_high")
    )
    theirs = np.quantile(rates, [0.05, 0.95], axis=0)
    ours, sampled = fit.probabilities_[0][:, 1], positive.mean(axis=0)
    return {
        "rate gap": np.abs(middle - rates.mean(axis=0)).mean(),
        "worst rate gap": np.abs(middle - rates.mean(axis=0)).max(),
        "width ratio": np.mean((high - low) / (theirs[1] - theirs[0])),
        "draws inside": np.mean((low <= rates) & (rates <= high)),
        "item gap": np.abs(ours - sampled).mean(),
        "same label": np.mean((ours > 0.5) == (sampled > 0.5)),
        "R-hat": split_gelman_rubin(rates[None]).max(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1500, help="after 500 to warm up")
    draws = parser.parse_args().draws
    sets = {
        "simulated, 15 a worker": simulate_crowd(100, 20, 3).labels,
        "simulated, 75 a worker": simulate_crowd(300, 20, 5).labels,
        "bird": public_set("bird")[0],
    }
    kernel = NUTS(crowd, init_strategy=init_to_median)
    sampler = MCMC(
        kernel, num_warmup=500, num_samples=draws, progress_bar=False, jit_model_args=True
    )
    fits = {name: CorrelatedWorkers().fit(labels) for name, labels in sets.items()}
    rows = [{"labels": name} | compare(sampler, fit) for name, fit in fits.items()]
    show("Ours against NUTS. Gaps are mean absolute differences.", pl.DataFrame(rows))


if __name__ == "__main__":
    main()
