data { int N; vector[N] x, y; }
parameters { real a, c; real<lower=0> k, s; }
model {
  a ~ normal(0, 10);
  c ~ normal(0, 10);
  k ~ lognormal(0, 1);
  s ~ exponential(1);
  y ~ normal(c + a * exp(-k * x), s);
}
