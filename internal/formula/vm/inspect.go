package vm

import "github.com/langevin/langevin/internal/formula/graph"

// Inspect calls look while no other goroutine can add to the graph.
func (m *Module) Inspect(look func(*graph.Graph)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	look(m.Graph)
}
