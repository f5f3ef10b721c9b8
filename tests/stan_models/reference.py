"""A model's log density written plainly in SciPy, and a program's as a density of the same parameters."""

import numpy as np
import stanli
from scipy import linalg, special, stats

from stanchion.model.parameters.correlation import correlation_matrix
from stanchion.stan_models.sampling.collect import assemble


def centred_parameters(draws):
    """Each parameter's values on the scale that its prior applies to. The change has a Jacobian of 1."""
    model = draws.model
    named = dict(zip(model.parameter_names, draws.population, strict=True))
    for predictor in model.predictors:
        if predictor.means is not None:
            shift = np.array(predictor.means) @ draws.named(b.name for b in predictor.coefficients)
            if thresholds := model.thresholds(predictor.dpar):
                named |= {name: named[name] - shift for name in thresholds}
            else:
                named[predictor.coefficients[0].name] = named[predictor.coefficients[0].name] + shift
    return named


def log_lkj(correlation, eta):
    """Equation 16 of Lewandowski, Kurowicka and Joe (2009)."""
    m = len(correlation) - np.arange(1, len(correlation))
    log_volume = np.sum((2 * eta - 2 + m) * m * np.log(2) + m * special.betaln(eta + (m - 1) / 2, eta + (m - 1) / 2))
    return (eta - 1) * np.linalg.slogdet(correlation)[1] - log_volume


def log_prior(draws):
    """Of the first draw's parameters, but for the group effects."""
    model, named = draws.model, {name: values[0] for name, values in centred_parameters(draws).items()}
    simple = {name: p for name, p in model.priors.items() if p.distribution not in ("constant", "lkj", "dirichlet")}
    total = sum(special.gammaln(sum(p.threshold for p in r.family.parameters) + 1) for r in model.responses)
    for block in model.blocks:
        values, prior = np.array([named[name] for name in block.names]), block.priors[0]
        if prior.distribution == "dirichlet":
            total += stats.dirichlet(np.broadcast_to(prior.arguments, values.shape)).logpdf(values / values.sum())
        elif block.addresses[0].class_ == "rescor":
            total += log_lkj(correlation_matrix(values), *prior.arguments)
    for predictor in (predictor for predictor in model.predictors if predictor.joint):
        names = [predictor.coefficients[j].name for j in predictor.joint.members]
        mean, sd = np.array([simple.pop(name).arguments for name in names]).T
        root = sd[:, None] * predictor.joint.root.values
        total += stats.multivariate_normal(mean, root @ root.T).logpdf([named[name] for name in names])
    for grouping in model.groupings:
        for block in grouping.blocks:
            covariance = draws.covariance(grouping)[:, :, 0][np.ix_(block.members, block.members)]
            reported, inverse = np.sqrt(np.diag(covariance)), np.linalg.inv(block.basis or np.eye(len(covariance)))
            covariance = inverse @ covariance @ inverse.T
            sd = np.sqrt(np.diag(covariance))
            named |= {grouping.effects[k].sd_name: value for k, value in zip(block.members, sd, strict=True)}
            # A covariance's Jacobian in its K sds and its correlations is 2^K prod(sd)^K, and the basis's is 1.
            total += (
                log_lkj(covariance / np.outer(sd, sd), *block.prior.arguments) + len(sd) * np.log(reported / sd).sum()
            )
    return total + sum(p.log_density(named[name]) for name, p in simple.items())


def log_joint(draws, design):
    model = draws.model
    rows = model.log_likelihood(design.response.map(lambda a: a[:, None]), draws.values(design))
    effects = sum(
        stats.multivariate_normal(cov=draws.covariance(g)[:, :, 0]).logpdf(draws.effects[g.name][:, :, 0].T).sum()
        for g in (each.grouping for each in model.normal_effects)
    )
    return log_prior(draws) + effects + rows[:, 0].sum()


def dense_effects(draws, design):
    """Z and the covariance of all group effects at the first draw, in the order (grouping, effect, level)."""
    columns, blocks = [np.zeros((design.rows, 0))], [np.zeros((0, 0))]
    for grouping in draws.model.groupings:
        group, levels = design.groups[grouping.name], np.eye(len(grouping.levels))
        columns += [levels[group.index] * z[:, None] for z in group.Z.T]
        blocks.append(np.kron(draws.covariance(grouping)[:, :, 0], levels))
    for each in (each for each in draws.model.normal_effects if each.penalty):
        columns.append(design.X[each.grouping.effects[0].dpar][:, each.columns])
        blocks.append(draws.covariance(each.grouping)[0, 0, 0] * np.eye(each.penalty.count))
    return np.hstack(columns), linalg.block_diag(*blocks)


class Probe:
    """Evaluates a program at unconstrained points."""

    def __init__(self, program, model):
        self.stan, self.model = stanli.Model(stan_code=program.code, data=dict(program.data)), model

    def at(self, points):
        """The draws at these points, and any of the program's extra parameters, which are standard normal by design.
        A chain from each point takes one step that is too short to move it."""
        fit = self.stan.sample(
            chains=len(points), inits=points, warmup=0, samples=1, adapt_engaged=False, step_size=1e-200, max_depth=1,
            refresh=0, parallel_chains=1,
        )  # fmt: skip
        extra = np.array([fit[name] for name in fit.names if name.startswith("m_error")]).reshape(-1, len(points))
        return assemble(self.model, lambda name: np.moveaxis(fit.draws(name)[:, 0], 0, -1), 1, len(points), {}), extra

    def log_density(self, x, *, effects=True):
        """The draw at x, and the program's density of it: less the log-Jacobian, which is found numerically."""
        steps = 1e-5 * np.eye(len(x))
        draws, extra = self.at(np.vstack([x, x + steps, x - steps]))
        named = centred_parameters(draws)
        free = [named[block.names[k]] for block in self.model.blocks for k in block.free]
        values = np.vstack([*free, extra, *(u.reshape(-1, draws.count) for u in draws.effects.values() if effects)])
        jacobian = (values[:, 1 : len(x) + 1] - values[:, len(x) + 1 :]) / 2e-5
        return draws, self.stan.log_prob_grad(x)[0] - np.linalg.slogdet(jacobian)[1] - stats.norm.logpdf(
            extra[:, 0]
        ).sum()
