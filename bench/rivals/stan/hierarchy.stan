data { int N, G; array[N] int g; vector[N] y; }
parameters { real a; real<lower=0> tau, s; vector[G] z; }
model {
  a ~ normal(0, 5);
  tau ~ exponential(1);
  s ~ exponential(1);
  z ~ std_normal();
  y ~ normal((a + tau * z)[g], s);
}
