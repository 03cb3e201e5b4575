package spell

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"Time (s)", "voltage", "x"}
	for name, want := range map[string]string{"time": "Time (s)", "votlage": "voltage", "volage": "voltage", "y": "", "current": ""} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
