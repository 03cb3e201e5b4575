package objective

// A Level of a hierarchy is some parameters with a normal prior whose scale is estimated too. As the scale shrinks they
// crowd into a funnel, which a sampler that knows of it can straighten out.
type Level struct {
	Members []int
	// Logarithmic says that it is their logarithms that are normal.
	Logarithmic bool
	// NonCentred says that they are standard normal instead, and that F has them times the scale, plus the location.
	NonCentred bool
	// Above lists the parameters that the location and the scale depend on, and Scales those of the scale alone.
	Above, Scales []int
	// NewPrior returns, for one goroutine, the evaluators of the location and the scale. Their Select is never called.
	NewPrior func() (location, scale Evaluator)
}
