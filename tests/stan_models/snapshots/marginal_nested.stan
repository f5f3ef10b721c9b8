functions {
  // The sum of x over the children of each parent. In x[order], the children of parent j begin at starts[j].
  vector sum_by_parent(vector x, array[] int order, array[] int starts) {
    vector[size(starts)] before = append_row(0, cumulative_sum(x[order]))[starts];
    return tail(before, size(starts) - 1) - head(before, size(starts) - 1);
  }
}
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
  vector[1] warp_sd_2_shift;
  vector[1] warp_sd_2_slope;
  vector[1] warp_sd_2_bend;
  vector[1] warp_sd_2_knee;
  real prior_sd_2_1_1;
  real prior_sd_2_1_2;
  real prior_sd_2_1_3;
  vector[2] warp_sd_3_shift;
  vector[2] warp_sd_3_slope;
  vector[2] warp_sd_3_bend;
  vector[2] warp_sd_3_knee;
  vector[2] prior_sd_3_1_1;
  vector[2] prior_sd_3_1_2;
  vector[2] prior_sd_3_1_3;
  vector[1] warp_L_3_1_shift;
  vector[1] warp_L_3_1_slope;
  vector[1] warp_L_3_1_bend;
  vector[1] warp_L_3_1_knee;
  vector[1] prior_L_3_1;
  real sigma_spread;
  real noise_rate;
  matrix[2, 8] variances_b;
  matrix[1, 8] covariances_b;
  vector[2] prior_share_b;
  matrix[2, 2] T;
  vector[3] theta0;
  real prior_b_mu_1_1;
  real prior_b_mu_1_2;
  real prior_b_mu_1_3;
  real prior_b_mu_2_1;
  real prior_b_mu_2_2;
  real prior_sigma_1_1;
  real prior_sigma_1_2;
  real prior_sigma_1_3;
  array[2] int free;
  vector[2] b0;
  real N;
  matrix[3, 3] R;
  int J_3;  // the number of levels of grouping factor 3
  int J_2;  // the number of levels of grouping factor 2
  int J_1;  // the number of levels of grouping factor 1
  vector[J_3] M_3_1_3_1;
  vector[J_3] M_3_1_3_2;
  vector[J_3] M_3_1_2_1;
  vector[J_3] M_3_1_1_1;
  vector[J_3] M_3_1_1_2;
  vector[J_3] M_3_2_3_2;
  vector[J_3] M_3_2_2_1;
  vector[J_3] M_3_2_1_1;
  vector[J_3] M_3_2_1_2;
  vector[J_2] M_2_1_2_1;
  array[J_3] int order_3_2;
  array[J_2 + 1] int starts_3_2;
  vector[J_2] M_2_1_1_1;
  vector[J_2] M_2_1_1_2;
  vector[J_1] M_1_1_1_1;
  array[J_3] int order_3_1;
  array[J_1 + 1] int starts_3_1;
  array[J_2] int order_2_1;
  array[J_1 + 1] int starts_2_1;
  vector[J_1] M_1_1_1_2;
  vector[J_1] M_1_2_1_2;
  matrix[J_3, 3] ZXy_3_1;
  matrix[J_3, 3] ZXy_3_2;
  matrix[J_2, 3] ZXy_2_1;
  matrix[J_1, 3] ZXy_1_1;
  matrix[J_1, 3] ZXy_1_2;
  array[J_2] int parent_2_1;
  array[J_3] int parent_3_2;
  array[J_3] int parent_3_1;
  vector[10] x_centre;
  matrix[10, 10] x_root;
  vector[10] x_scale;
}
parameters {
  vector[10] x;
}
transformed parameters {
  vector[10] standard = x_centre + x_root * (x_scale .* x);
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
  // the covariance of grouping factor 2
  vector[1] t_sd_2 = warp_sd_2_shift + warp_sd_2_slope .* standard[4:4] - (warp_sd_2_bend / 1.5) .* log1p_exp(1.5 * (warp_sd_2_knee - standard[4:4]));
  log_weight += sum(log(warp_sd_2_slope + warp_sd_2_bend .* inv_logit(1.5 * (warp_sd_2_knee - standard[4:4]))));
  log_weight += sum(t_sd_2);
  vector[1] sd_2 = exp(t_sd_2);
  real sd2_1 = sd_2[1];
  real Q_2_1_1 = inv_square(sd2_1);
  // the covariance of grouping factor 3
  vector[2] t_sd_3 = warp_sd_3_shift + warp_sd_3_slope .* standard[5:6] - (warp_sd_3_bend / 1.5) .* log1p_exp(1.5 * (warp_sd_3_knee - standard[5:6]));
  log_weight += sum(log(warp_sd_3_slope + warp_sd_3_bend .* inv_logit(1.5 * (warp_sd_3_knee - standard[5:6]))));
  log_weight += sum(t_sd_3);
  vector[2] sd_3 = exp(t_sd_3);
  real sd3_1 = sd_3[1];
  real sd3_2 = sd_3[2];
  vector[1] t_L_3_1 = warp_L_3_1_shift + warp_L_3_1_slope .* standard[7:7] - (warp_L_3_1_bend / 1.5) .* log1p_exp(1.5 * (warp_L_3_1_knee - standard[7:7]));
  log_weight += sum(log(warp_L_3_1_slope + warp_L_3_1_bend .* inv_logit(1.5 * (warp_L_3_1_knee - standard[7:7]))));
  vector[1] partial_L_3_1 = tanh(t_L_3_1);
  vector[1] rest_L_3_1 = inv(cosh(t_L_3_1));
  log_weight += 2 * dot_product(prior_L_3_1, log(rest_L_3_1));
  real L_3_1_2_1 = partial_L_3_1[1];
  real L_3_1_2_2 = rest_L_3_1[1];
  real inverse_L_3_1_1_1 = inv(1 * sd3_1);
  real inverse_L_3_1_2_1 = -(L_3_1_2_1 * inverse_L_3_1_1_1) / L_3_1_2_2;
  real inverse_L_3_1_2_2 = inv(L_3_1_2_2 * sd3_2);
  real Q_3_1_1 = inverse_L_3_1_1_1 * inverse_L_3_1_1_1 + inverse_L_3_1_2_1 * inverse_L_3_1_2_1;
  real Q_3_2_2 = inverse_L_3_1_2_2 * inverse_L_3_1_2_2;
  real Q_3_1_2 = inverse_L_3_1_2_1 * inverse_L_3_1_2_2;
  // the population parameters
  vector[8] sources_b = [exp(noise_rate * sum(standard[8:8])), square(sd3_1), square(sd3_2), sd3_1 * sd3_2 * (1 * L_3_1_2_1), square(sd2_1), square(sd1_1), square(sd1_2), sd1_1 * sd1_2 * (1 * L_1_1_2_1)]';
  vector[2] variance_b = variances_b * sources_b;
  vector[1] covariance_b = covariances_b * sources_b;
  vector[2] x_b = standard[9:10];
  real root_b_1_1 = sqrt(variance_b[1]);
  real root_b_2_1 = (covariance_b[1]) / root_b_1_1;
  real root_b_2_2 = sqrt(variance_b[2] - root_b_2_1 * root_b_2_1);
  vector[2] cap_b = inv_sqrt(prior_share_b .* variance_b + (1 - prior_share_b));
  vector[2] y_b = cap_b .* ([root_b_1_1 * x_b[1], root_b_2_1 * x_b[1] + root_b_2_2 * x_b[2]]');
  log_weight += sum(log(cap_b)) + log(root_b_1_1) + log(root_b_2_2);
  vector[3] theta = theta0 + append_row(T * y_b, sigma_spread * standard[8:8]);
  vector[2] b_mu = theta[1:2];
  log_weight += theta[3];
  real sigma = exp(theta[3]);  // sigma of the gaussian family
  vector[3] shift = append_row(b_mu[free] - b0, -1);
}
model {
  target += student_t_lupdf(sd_1 | prior_sd_1_1_1, prior_sd_1_1_2, prior_sd_1_1_3);
  target += student_t_lupdf(sd_2 | prior_sd_2_1_1, prior_sd_2_1_2, prior_sd_2_1_3);
  target += student_t_lupdf(sd_3 | prior_sd_3_1_1, prior_sd_3_1_2, prior_sd_3_1_3);
  target += student_t_lupdf(b_mu[1] | prior_b_mu_1_1, prior_b_mu_1_2, prior_b_mu_1_3);
  target += normal_lupdf(b_mu[2] | prior_b_mu_2_1, prior_b_mu_2_2);
  target += student_t_lupdf(sigma | prior_sigma_1_1, prior_sigma_1_2, prior_sigma_1_3);
  target += log_weight;
  // likelihood, with the group effects integrated out; the residuals are -[X y] * shift
  target += -N * log(sigma);
  target += -0.5 * dot_self(R * shift) / square(sigma);
  {
    vector[J_3] E_3_1 = inv(sqrt(M_3_1_3_1 + square(sigma) * Q_3_1_1));
    vector[J_3] C_3_1_3_2 = (M_3_1_3_2 + square(sigma) * Q_3_1_2) .* E_3_1;
    vector[J_3] C_3_1_2_1 = (M_3_1_2_1) .* E_3_1;
    vector[J_3] C_3_1_1_1 = (M_3_1_1_1) .* E_3_1;
    vector[J_3] C_3_1_1_2 = (M_3_1_1_2) .* E_3_1;
    vector[J_3] E_3_2 = inv(sqrt(M_3_2_3_2 + square(sigma) * Q_3_2_2 - (C_3_1_3_2 .* C_3_1_3_2)));
    vector[J_3] C_3_2_2_1 = (M_3_2_2_1 - (C_3_1_3_2 .* C_3_1_2_1)) .* E_3_2;
    vector[J_3] C_3_2_1_1 = (M_3_2_1_1 - (C_3_1_3_2 .* C_3_1_1_1)) .* E_3_2;
    vector[J_3] C_3_2_1_2 = (M_3_2_1_2 - (C_3_1_3_2 .* C_3_1_1_2)) .* E_3_2;
    vector[J_2] E_2_1 = inv(sqrt(M_2_1_2_1 + square(sigma) * Q_2_1_1 - sum_by_parent(C_3_1_2_1 .* C_3_1_2_1 + C_3_2_2_1 .* C_3_2_2_1, order_3_2, starts_3_2)));
    vector[J_2] C_2_1_1_1 = (M_2_1_1_1 - sum_by_parent(C_3_1_2_1 .* C_3_1_1_1 + C_3_2_2_1 .* C_3_2_1_1, order_3_2, starts_3_2)) .* E_2_1;
    vector[J_2] C_2_1_1_2 = (M_2_1_1_2 - sum_by_parent(C_3_1_2_1 .* C_3_1_1_2 + C_3_2_2_1 .* C_3_2_1_2, order_3_2, starts_3_2)) .* E_2_1;
    vector[J_1] E_1_1 = inv(sqrt(M_1_1_1_1 + square(sigma) * Q_1_1_1 - sum_by_parent(C_3_1_1_1 .* C_3_1_1_1 + C_3_2_1_1 .* C_3_2_1_1, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_1 .* C_2_1_1_1, order_2_1, starts_2_1)));
    vector[J_1] C_1_1_1_2 = (M_1_1_1_2 + square(sigma) * Q_1_1_2 - sum_by_parent(C_3_1_1_1 .* C_3_1_1_2 + C_3_2_1_1 .* C_3_2_1_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_1 .* C_2_1_1_2, order_2_1, starts_2_1)) .* E_1_1;
    vector[J_1] E_1_2 = inv(sqrt(M_1_2_1_2 + square(sigma) * Q_1_2_2 - sum_by_parent(C_3_1_1_2 .* C_3_1_1_2 + C_3_2_1_2 .* C_3_2_1_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_2 .* C_2_1_1_2, order_2_1, starts_2_1) - (C_1_1_1_2 .* C_1_1_1_2)));
    vector[J_3] s_3_1 = (ZXy_3_1 * shift) .* E_3_1;
    vector[J_3] s_3_2 = (ZXy_3_2 * shift - (C_3_1_3_2 .* s_3_1)) .* E_3_2;
    vector[J_2] s_2_1 = (ZXy_2_1 * shift - sum_by_parent(C_3_1_2_1 .* s_3_1 + C_3_2_2_1 .* s_3_2, order_3_2, starts_3_2)) .* E_2_1;
    vector[J_1] s_1_1 = (ZXy_1_1 * shift - sum_by_parent(C_3_1_1_1 .* s_3_1 + C_3_2_1_1 .* s_3_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_1 .* s_2_1, order_2_1, starts_2_1)) .* E_1_1;
    vector[J_1] s_1_2 = (ZXy_1_2 * shift - sum_by_parent(C_3_1_1_2 .* s_3_1 + C_3_2_1_2 .* s_3_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_2 .* s_2_1, order_2_1, starts_2_1) - (C_1_1_1_2 .* s_1_1)) .* E_1_2;
    target += 0.5 * (dot_self(s_3_1) + dot_self(s_3_2) + dot_self(s_2_1) + dot_self(s_1_1) + dot_self(s_1_2)) / square(sigma) - (-(sum(log(E_3_1 .* E_3_2)) + sum(log(E_2_1)) + sum(log(E_1_1 .* E_1_2))));
    target += J_3 * (2 * log(sigma) - (sum(log(sd_3)) + log(L_3_1_2_2)));
    target += J_2 * (1 * log(sigma) - (sum(log(sd_2))));
    target += J_1 * (2 * log(sigma) - (sum(log(sd_1)) + log(L_1_1_2_2)));
  }
}
generated quantities {
  matrix[2, 2] L_1_1 = [[1, 0], [L_1_1_2_1, L_1_1_2_2]];
  matrix[2, 2] L_3_1 = [[1, 0], [L_3_1_2_1, L_3_1_2_2]];
  vector[J_3] r_3_1;
  vector[J_3] r_3_2;
  vector[J_2] r_2_1;
  vector[J_1] r_1_1;
  vector[J_1] r_1_2;
  {
    vector[J_3] E_3_1 = inv(sqrt(M_3_1_3_1 + square(sigma) * Q_3_1_1));
    vector[J_3] C_3_1_3_2 = (M_3_1_3_2 + square(sigma) * Q_3_1_2) .* E_3_1;
    vector[J_3] C_3_1_2_1 = (M_3_1_2_1) .* E_3_1;
    vector[J_3] C_3_1_1_1 = (M_3_1_1_1) .* E_3_1;
    vector[J_3] C_3_1_1_2 = (M_3_1_1_2) .* E_3_1;
    vector[J_3] E_3_2 = inv(sqrt(M_3_2_3_2 + square(sigma) * Q_3_2_2 - (C_3_1_3_2 .* C_3_1_3_2)));
    vector[J_3] C_3_2_2_1 = (M_3_2_2_1 - (C_3_1_3_2 .* C_3_1_2_1)) .* E_3_2;
    vector[J_3] C_3_2_1_1 = (M_3_2_1_1 - (C_3_1_3_2 .* C_3_1_1_1)) .* E_3_2;
    vector[J_3] C_3_2_1_2 = (M_3_2_1_2 - (C_3_1_3_2 .* C_3_1_1_2)) .* E_3_2;
    vector[J_2] E_2_1 = inv(sqrt(M_2_1_2_1 + square(sigma) * Q_2_1_1 - sum_by_parent(C_3_1_2_1 .* C_3_1_2_1 + C_3_2_2_1 .* C_3_2_2_1, order_3_2, starts_3_2)));
    vector[J_2] C_2_1_1_1 = (M_2_1_1_1 - sum_by_parent(C_3_1_2_1 .* C_3_1_1_1 + C_3_2_2_1 .* C_3_2_1_1, order_3_2, starts_3_2)) .* E_2_1;
    vector[J_2] C_2_1_1_2 = (M_2_1_1_2 - sum_by_parent(C_3_1_2_1 .* C_3_1_1_2 + C_3_2_2_1 .* C_3_2_1_2, order_3_2, starts_3_2)) .* E_2_1;
    vector[J_1] E_1_1 = inv(sqrt(M_1_1_1_1 + square(sigma) * Q_1_1_1 - sum_by_parent(C_3_1_1_1 .* C_3_1_1_1 + C_3_2_1_1 .* C_3_2_1_1, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_1 .* C_2_1_1_1, order_2_1, starts_2_1)));
    vector[J_1] C_1_1_1_2 = (M_1_1_1_2 + square(sigma) * Q_1_1_2 - sum_by_parent(C_3_1_1_1 .* C_3_1_1_2 + C_3_2_1_1 .* C_3_2_1_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_1 .* C_2_1_1_2, order_2_1, starts_2_1)) .* E_1_1;
    vector[J_1] E_1_2 = inv(sqrt(M_1_2_1_2 + square(sigma) * Q_1_2_2 - sum_by_parent(C_3_1_1_2 .* C_3_1_1_2 + C_3_2_1_2 .* C_3_2_1_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_2 .* C_2_1_1_2, order_2_1, starts_2_1) - (C_1_1_1_2 .* C_1_1_1_2)));
    vector[J_3] s_3_1 = (ZXy_3_1 * shift) .* E_3_1;
    vector[J_3] s_3_2 = (ZXy_3_2 * shift - (C_3_1_3_2 .* s_3_1)) .* E_3_2;
    vector[J_2] s_2_1 = (ZXy_2_1 * shift - sum_by_parent(C_3_1_2_1 .* s_3_1 + C_3_2_2_1 .* s_3_2, order_3_2, starts_3_2)) .* E_2_1;
    vector[J_1] s_1_1 = (ZXy_1_1 * shift - sum_by_parent(C_3_1_1_1 .* s_3_1 + C_3_2_1_1 .* s_3_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_1 .* s_2_1, order_2_1, starts_2_1)) .* E_1_1;
    vector[J_1] s_1_2 = (ZXy_1_2 * shift - sum_by_parent(C_3_1_1_2 .* s_3_1 + C_3_2_1_2 .* s_3_2, order_3_1, starts_3_1) - sum_by_parent(C_2_1_1_2 .* s_2_1, order_2_1, starts_2_1) - (C_1_1_1_2 .* s_1_1)) .* E_1_2;
    r_1_2 = (to_vector(normal_rng(s_1_2, sigma))) .* E_1_2;
    r_1_1 = (to_vector(normal_rng(s_1_1, sigma)) - C_1_1_1_2 .* r_1_2) .* E_1_1;
    r_2_1 = (to_vector(normal_rng(s_2_1, sigma)) - C_2_1_1_1 .* r_1_1[parent_2_1] - C_2_1_1_2 .* r_1_2[parent_2_1]) .* E_2_1;
    r_3_2 = (to_vector(normal_rng(s_3_2, sigma)) - C_3_2_2_1 .* r_2_1[parent_3_2] - C_3_2_1_1 .* r_1_1[parent_3_1] - C_3_2_1_2 .* r_1_2[parent_3_1]) .* E_3_2;
    r_3_1 = (to_vector(normal_rng(s_3_1, sigma)) - C_3_1_3_2 .* r_3_2 - C_3_1_2_1 .* r_2_1[parent_3_2] - C_3_1_1_1 .* r_1_1[parent_3_1] - C_3_1_1_2 .* r_1_2[parent_3_1]) .* E_3_1;
  }
}
