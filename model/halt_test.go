package model_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// One evaluation of this would take days, so these tests end only if it is abandoned.
func endless(t *testing.T) *model.Problem {
	text := "cos(a*x*v0*v1*v2*v3*v4*v5*v6*v7)"
	for _, digit := range "01234567" {
		text = "integral(v" + string(digit) + "=0..1, " + text + ")"
	}
	return bind(t, "y ~ normal("+text+", 1)", newTable(t, table.Column{Name: "x", Numbers: []float64{1, 2}}, table.Column{Name: "y", Numbers: []float64{1, 0}}))
}

func TestTimeLimitsAndInterruptsReachIntoAnEvaluation(t *testing.T) {
	calls := map[string]func(context.Context, langevin.Options) error{
		"Minimize": func(ctx context.Context, opts langevin.Options) error {
			_, err := langevin.Minimize(ctx, endless(t), &opts)
			return err
		},
		"Fit": func(ctx context.Context, opts langevin.Options) error {
			_, err := fit.Fit(ctx, endless(t), &fit.Options{Search: opts})
			return err
		},
		"Sample": func(ctx context.Context, opts langevin.Options) error {
			_, err := fit.Sample(ctx, endless(t), &fit.SampleOptions{Sampler: langevin.SampleOptions{Options: opts}})
			return err
		},
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := call(t.Context(), langevin.Options{TimeLimit: time.Millisecond})
			if cause, ok := errors.AsType[*langevin.OptionError](err); !ok || cause.Option != "TimeLimit" {
				t.Errorf("a time limit gives %v", err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Millisecond, cancel)
			if err := call(ctx, langevin.Options{TimeLimit: time.Hour}); !errors.Is(err, context.Canceled) {
				t.Errorf("an interrupt gives %v", err)
			}
			if err := call(t.Context(), langevin.Options{}); err == nil || !strings.Contains(err.Error(), "too long for the default budget") {
				t.Errorf("the default budget gives %v", err)
			}
		})
	}
}
