package model_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"testing"

	"github.com/langevin/langevin"
)

func TestLanguageReferenceExamples(t *testing.T) {
	page, err := os.ReadFile("../docs/language.md")
	dynamics, _ := os.ReadFile("../docs/dynamics.md")
	page = append(page, dynamics...)
	examples := regexp.MustCompile("(?s)```model\r?\n(.*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(examples) < 10 {
		t.Fatalf("%d examples: %v", len(examples), err)
	}
	data := readTable(t, `y,x,dose,count,x1,x2,x3,Time (s),site,user
1.5,0.1,0,0,1,0,-1,10,north,ann
2.5,1.9,1,4,0.5,2,0,20,south,ann
0.7,3.2,2,2,0,1,1,30,north,bo
`)
	r := rand.New(rand.NewPCG(4, 0))
	for _, example := range examples {
		p := bind(t, string(example[1]), data)
		_, dim := p.Size()
		x := make([]float64, dim)
		for i := range x {
			x[i] = 0.1 + 0.8*r.Float64()
		}
		if err := langevin.CheckGradient(p, x); err != nil {
			t.Errorf("%s: %v", example[1], err)
		}
	}
}
