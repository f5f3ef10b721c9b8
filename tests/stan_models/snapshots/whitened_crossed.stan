data {
  vector[2] warp_sd_1_shift;
  vector[2] warp_sd_1_slope;
  vector[2] warp_sd_1_bend;
  vector[2] warp_sd_1_knee;
  vector[2] prior_sd_1_1_1;
  vector[2] prior_sd_1_1_2;
  vector[2] prior_sd_1_1_3;
  vector[1] warp_L_1_1_shift;
  vector[1] warp_L_1_1_slope;
  vector[1] warp_L_1_1_bend;
  vector[1] warp_L_1_1_knee;
  vector[1] prior_L_1_1;
  int J_1;  // the number of levels of grouping factor 1
  vector[J_1] score_1_1;
  vector[J_1] score_1_2;
  matrix[2, 4] variances_m1;
  matrix[1, 4] covariances_m1;
  vector[2] prior_share_m1;
  matrix[J_1, 2] GT_1_1;
  matrix[J_1, 2] GT_1_2;
  vector[J_1] M_1_1_1_1;
  vector[J_1] M_1_1_1_2;
  vector[J_1] M_1_2_1_2;
  vector[6] z_1_1_scale;
  vector[6] z_1_2_scale;
  matrix[2, 6] G_1_1;
  matrix[2, 6] G_1_2;
  matrix[2, 2] axes_1;
  vector[2] Gu0_1;
  vector[2] lengths_1;
  vector[1] warp_sd_2_shift;
  vector[1] warp_sd_2_slope;
  vector[1] warp_sd_2_bend;
  vector[1] warp_sd_2_knee;
  real prior_sd_2_1_1;
  real prior_sd_2_1_2;
  real prior_sd_2_1_3;
  int J_2;  // the number of levels of grouping factor 2
  vector[J_2] score_2_1;
  matrix[1, 2] variances_m2;
  vector[1] prior_share_m2;
  matrix[J_2, 1] GT_2_1;
  vector[J_2] M_2_1_2_1;
  vector[4] z_2_1_scale;
  matrix[2, 4] G_2_1;
  matrix[1, 2] axes_2;
  vector[2] Gu0_2;
  vector[1] lengths_2;
  vector[2] theta0;
  matrix[2, 2] B;
  real prior_b_mu_1_1;
  real prior_b_mu_1_2;
  real prior_b_mu_1_3;
  real prior_b_mu_2_1;
  real prior_b_mu_2_2;
  int N;  // the number of rows
  array[N] int level_1;  // each row's level of grouping factor 1
  array[1] int columns_mu_at_1;
  matrix[6, 1] X_mu_at_1;
  vector[N] Z_1_2;  // the column of effect 2, made orthogonal to the others
  array[N] int level_2;  // each row's level of grouping factor 2
  array[1] int columns_mu;
  matrix[N, 1] X_mu;  // the design of mu, centred: an intercept is that at the means
  array[N] int y;  // the response
  vector[9] x_centre;
  matrix[9, 9] x_root;
  vector[9] x_scale;
}
parameters {
  vector[6] z_1_1;
  vector[6] z_1_2;
  vector[4] z_2_1;
  vector[9] x;
}
transformed parameters {
  vector[9] standard = x_centre + x_root * (x_scale .* x);
  real log_weight = 0;
  // the covariance of grouping factor 1
  vector[2] t_sd_1 = warp_sd_1_shift + warp_sd_1_slope .* standard[1:2] - (warp_sd_1_bend / 1.5) .* log1p_exp(1.5 * (warp_sd_1_knee - standard[1:2]));
  log_weight += sum(log(warp_sd_1_slope + warp_sd_1_bend .* inv_logit(1.5 * (warp_sd_1_knee - standard[1:2]))));
  log_weight += sum(t_sd_1);
  vector[2] sd_1 = exp(t_sd_1);
  real sd1_1 = sd_1[1];
  real sd1_2 = sd_1[2];
  vector[1] t_L_1_1 = warp_L_1_1_shift + warp_L_1_1_slope .* standard[3:3] - (warp_L_1_1_bend / 1.5) .* log1p_exp(1.5 * (warp_L_1_1_knee - standard[3:3]));
  log_weight += sum(log(warp_L_1_1_slope + warp_L_1_1_bend .* inv_logit(1.5 * (warp_L_1_1_knee - standard[3:3]))));
  vector[1] partial_L_1_1 = tanh(t_L_1_1);
  vector[1] rest_L_1_1 = inv(cosh(t_L_1_1));
  log_weight += 2 * dot_product(prior_L_1_1, log(rest_L_1_1));
  real L_1_1_2_1 = partial_L_1_1[1];
  real L_1_1_2_2 = rest_L_1_1[1];
  real inverse_L_1_1_1_1 = inv(1 * sd1_1);
  real inverse_L_1_1_2_1 = -(L_1_1_2_1 * inverse_L_1_1_1_1) / L_1_1_2_2;
  real inverse_L_1_1_2_2 = inv(L_1_1_2_2 * sd1_2);
  real Q_1_1_1 = inverse_L_1_1_1_1 * inverse_L_1_1_1_1 + inverse_L_1_1_2_1 * inverse_L_1_1_2_1;
  real Q_1_2_2 = inverse_L_1_1_2_2 * inverse_L_1_1_2_2;
  real Q_1_1_2 = inverse_L_1_1_2_1 * inverse_L_1_1_2_2;
  // the effects of grouping factor 1
  vector[4] sources_m1 = [1, square(sd1_1), square(sd1_2), sd1_1 * sd1_2 * (1 * L_1_1_2_1)]';
  vector[2] variance_m1 = variances_m1 * sources_m1;
  vector[1] covariance_m1 = covariances_m1 * sources_m1;
  vector[2] x_m1 = standard[4:5];
  real root_m1_1_1 = sqrt(variance_m1[1]);
  real root_m1_2_1 = (covariance_m1[1]) / root_m1_1_1;
  real root_m1_2_2 = sqrt(variance_m1[2] - root_m1_2_1 * root_m1_2_1);
  vector[2] cap_m1 = inv_sqrt(prior_share_m1 .* variance_m1 + (1 - prior_share_m1));
  vector[2] y_m1 = cap_m1 .* ([root_m1_1_1 * x_m1[1], root_m1_2_1 * x_m1[1] + root_m1_2_2 * x_m1[2]]');
  log_weight += sum(log(cap_m1)) + log(root_m1_1_1) + log(root_m1_2_2);
  vector[J_1] r_1_1;
  vector[J_1] r_1_2;
  {
    vector[J_1] E_1_1 = inv(sqrt(M_1_1_1_1 + Q_1_1_1));
    vector[J_1] C_1_1_1_2 = (M_1_1_1_2 + Q_1_1_2) .* E_1_1;
    vector[J_1] E_1_2 = inv(sqrt(M_1_2_1_2 + Q_1_2_2 - (C_1_1_1_2 .* C_1_1_1_2)));
    vector[J_1] s_1_1 = (score_1_1 + GT_1_1 * y_m1) .* E_1_1;
    vector[J_1] s_1_2 = (score_1_2 + GT_1_2 * y_m1 - (C_1_1_1_2 .* s_1_1)) .* E_1_2;
    r_1_2 = ((z_1_2_scale .* z_1_2) + s_1_2) .* E_1_2;
    r_1_1 = ((z_1_1_scale .* z_1_1) + s_1_1 - C_1_1_1_2 .* r_1_2) .* E_1_1;
    log_weight -= -(sum(log(E_1_1 .* E_1_2)));
    log_weight -= Q_1_1_1 * 0.5 * dot_self(r_1_1);
    log_weight -= Q_1_2_2 * 0.5 * dot_self(r_1_2);
    log_weight -= Q_1_1_2 * dot_product(r_1_1, r_1_2);
    log_weight -= J_1 * (sum(log(sd_1)) + log(L_1_1_2_2));
  }
  vector[2] Gu_1 = G_1_1 * r_1_1 + G_1_2 * r_1_2;
  vector[2] m_error_1 = lengths_1 .* y_m1 - axes_1 * (Gu_1 - Gu0_1);
  // the covariance of grouping factor 2
  vector[1] t_sd_2 = warp_sd_2_shift + warp_sd_2_slope .* standard[6:6] - (warp_sd_2_bend / 1.5) .* log1p_exp(1.5 * (warp_sd_2_knee - standard[6:6]));
  log_weight += sum(log(warp_sd_2_slope + warp_sd_2_bend .* inv_logit(1.5 * (warp_sd_2_knee - standard[6:6]))));
  log_weight += sum(t_sd_2);
  vector[1] sd_2 = exp(t_sd_2);
  real sd2_1 = sd_2[1];
  real Q_2_1_1 = inv_square(sd2_1);
  // the effects of grouping factor 2
  vector[2] sources_m2 = [1, square(sd2_1)]';
  vector[1] variance_m2 = variances_m2 * sources_m2;
  vector[1] cap_m2 = inv_sqrt(prior_share_m2 .* variance_m2 + (1 - prior_share_m2));
  vector[1] y_m2 = cap_m2 .* (sqrt(variance_m2[1:1]) .* standard[7:7]);
  log_weight += sum(log(cap_m2)) + 0.5 * sum(log(variance_m2[1:1]));
  vector[J_2] r_2_1;
  {
    vector[J_2] E_2_1 = inv(sqrt(M_2_1_2_1 + Q_2_1_1));
    vector[J_2] s_2_1 = (score_2_1 + GT_2_1 * y_m2) .* E_2_1;
    r_2_1 = ((z_2_1_scale .* z_2_1) + s_2_1) .* E_2_1;
    log_weight -= -(sum(log(E_2_1)));
    log_weight -= Q_2_1_1 * 0.5 * dot_self(r_2_1);
    log_weight -= J_2 * (sum(log(sd_2)));
  }
  vector[2] Gu_2 = G_2_1 * r_2_1;
  vector[1] m_error_2 = lengths_2 .* y_m2 - axes_2 * (Gu_2 - Gu0_2);
  // the population parameters
  vector[2] theta = theta0 + B * (standard[8:9] - Gu_1 - Gu_2);
  vector[2] b_mu = theta[1:2];
}
model {
  target += student_t_lupdf(sd_1 | prior_sd_1_1_1, prior_sd_1_1_2, prior_sd_1_1_3);
  target += std_normal_lupdf(m_error_1);
  target += student_t_lupdf(sd_2 | prior_sd_2_1_1, prior_sd_2_1_2, prior_sd_2_1_3);
  target += std_normal_lupdf(m_error_2);
  target += student_t_lupdf(b_mu[1] | prior_b_mu_1_1, prior_b_mu_1_2, prior_b_mu_1_3);
  target += normal_lupdf(b_mu[2] | prior_b_mu_2_1, prior_b_mu_2_2);
  target += log_weight;
  vector[6] part_mu_at_1 = r_1_1 + X_mu_at_1 * b_mu[columns_mu_at_1];
  // likelihood
  vector[N] eta_mu = X_mu * b_mu[columns_mu] + part_mu_at_1[level_1] + r_1_2[level_1] .* Z_1_2 + r_2_1[level_2];
  target += poisson_log_lupmf(y | eta_mu);
}
generated quantities {
  matrix[2, 2] L_1_1 = [[1, 0], [L_1_1_2_1, L_1_1_2_2]];
}
