package fit

// Marginal summarises the draws of one parameter or definition.
type Marginal struct {
	Mean    Number `json:"mean"`
	SD      Number `json:"sd"`
	RHat    Number `json:"rhat"`
	BulkESS Number `json:"ess_bulk"`
	TailESS Number `json:"ess_tail"`
	MCSE    Number `json:"mcse"`
}

// Sampling describes a set of draws.
type Sampling struct {
	// Draws is an evenly thinned part of them, by chain, then by draw, then in the order of the parameters.
	Draws [][][]float64 `json:"draws"`
}
