// The sum of x over the children of each parent. In x[order], the children of parent j begin at starts[j].
vector sum_by_parent(vector x, array[] int order, array[] int starts) {
  vector[size(starts)] before = append_row(0, cumulative_sum(x[order]))[starts];
  return tail(before, size(starts) - 1) - head(before, size(starts) - 1);
}
