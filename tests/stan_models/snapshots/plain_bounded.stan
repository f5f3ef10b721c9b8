data {
  int J_1;  // the number of levels of grouping factor 1
  int N;  // the number of rows
  array[N] int level_1;  // each row's level of grouping factor 1
  vector[N] Z_1_2;  // the column of effect 2
  matrix[N, 5] X_mu;  // the design of mu, centred: an intercept is that at the means
  vector[N] y;  // the response
}
parameters {
  real b_mu_1;
  real<lower=0> b_mu_2;
  real<upper=4> b_mu_4;
  real b_mu_5;
  real<lower=0.05, upper=20> sd_1_1;
  cholesky_factor_corr[2] L_1_1;  // the Cholesky factor of their correlations
  real<lower=0.1, upper=9> sigma;  // sigma of the gaussian family
  vector[J_1] z_1_1;  // standardised effects of grouping factor 1
  vector[J_1] z_1_2;  // standardised effects of grouping factor 1
}
transformed parameters {
  vector[5] b_mu = [b_mu_1, b_mu_2, 0.3, b_mu_4, b_mu_5]';  // the coefficients of mu
  vector[2] sd_1 = [sd_1_1, 0.7]';  // the sds of the effects of grouping factor 1
  matrix[2, J_1] correlated_1_1 = L_1_1 * [z_1_1', z_1_2'];
  vector[J_1] r_1_1 = sd_1[1] * correlated_1_1[1]';  // effect 1 of grouping factor 1
  vector[J_1] r_1_2 = sd_1[2] * correlated_1_1[2]';  // effect 2 of grouping factor 1
}
model {
  // priors
  target += student_t_lupdf(b_mu[1] | 3, 10.06226, 5.95476);
  target += normal_lupdf(b_mu[2] | 0, 2);
  target += normal_lupdf(b_mu[4] | 0, 3);
  target += normal_lupdf(b_mu[5] | 0, 14.3794);
  target += gamma_lupdf(sd_1[1] | 2, 1);
  target += lkj_corr_cholesky_lupdf(L_1_1 | 1);
  target += uniform_lupdf(sigma | 0.1, 9);
  target += std_normal_lupdf(z_1_1);
  target += std_normal_lupdf(z_1_2);
  // likelihood
  target += normal_id_glm_lupdf(y | X_mu, r_1_1[level_1] + r_1_2[level_1] .* Z_1_2, b_mu, sigma);
}
