data { int N, K; matrix[N, K] X; vector[N] y; }
parameters { real a; vector[K] w; real<lower=0> s; }
model {
  a ~ normal(0, 10);
  w ~ normal(0, 10);
  s ~ exponential(1);
  y ~ normal_id_glm(X, a, w, s);
}
