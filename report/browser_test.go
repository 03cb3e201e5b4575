package report

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/langevin/langevin/fit"
)

// A tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return ctx
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// ask evaluates an expression once the page has drawn itself.
func ask[T any](b tab, expression string) T {
	b.Helper()
	return run(b, chromedp.Evaluate[T]("Promise.resolve(window.ready).then(() => new Promise(requestAnimationFrame)).then(() => "+expression+")", chromedp.EvalAwaitPromise))
}

func (b tab) open(s scene) {
	var page bytes.Buffer
	path := filepath.Join(b.TempDir(), "page.html")
	if err := Page(&page, s.result, s.table); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o666); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(1100, 1400), chromedp.Navigate("file://"+filepath.ToSlash(path)))
	ask[bool](b, "true") // once it is ready
}

// keep saves a picture for a person to look at, if LANGEVIN_PICTURES names a folder.
func (b tab) keep(name string, picture chromedp.Action[[]byte]) {
	if folder := os.Getenv("LANGEVIN_PICTURES"); folder != "" {
		if err := os.WriteFile(filepath.Join(folder, name), run(b, picture), 0o666); err != nil {
			b.Fatal(err)
		}
	}
}

// blankCharts counts those with no canvas, or with nothing drawn between the axes.
const blankCharts = `[...document.querySelectorAll("[data-chart]")].filter(host => {
	const u = host.plots?.[0];
	if (!u) return true;
	const {left, top, width, height} = u.bbox;
	return !u.ctx.getImageData(left + 3, top + 3, width - 6, height - 6).data.some(byte => byte);
}).length`

const bareAxes = `[...document.querySelectorAll("[data-chart]")].filter(({plots}) =>
	!plots.at(-1).axes[0].label || plots.some(u => !u.axes[1].label || u.ticks.some(axis => axis.length < 2))).length`

func TestPageInBrowser(t *testing.T) {
	ctx, all := startBrowser(t), scenes(t)
	sections := map[string][]string{
		"peaks":    {"Parameters", "Fit", "Residuals", "Correlations", "Search"},
		"rivals":   {"Parameters", "Fit", "Residuals", "Correlations", "Search", "Rival minima"},
		"draws":    {"Parameters", "Fit", "Residuals", "Predictive check", "Traces", "Marginals", "Pairs", "Correlations"},
		"groups":   {"Groups"},
		"no data":  {"Parameters", "Search"},
		"improper": nil, // only the verdict, since there are no values to show
		"labels":   {"Parameters", "Fit"},
		"mixture":  {"Parameters", "Fit"},
		"one row":  {"Parameters", "Fit"},
	}
	for name, want := range sections {
		t.Run(name, func(t *testing.T) {
			b := tab{t, ctx}
			b.open(all[name])
			got := ask[[]string](b, `[...document.querySelectorAll("section > h2")].map(h => h.textContent)`)
			if len(got) < len(want) || want == nil && len(got) > 0 || !slices.Equal(got[:len(want)], want) {
				t.Errorf("the sections are %q, want %q", got, want)
			}
			if ask[bool](b, `!!document.getElementById("leak") || performance.getEntriesByType("resource").length > 0`) {
				t.Error("a label became markup, or the page loaded something")
			}
			for _, width := range []int64{1100, 360} {
				b.do(chromedp.EmulateViewport(width, 800))
				if bare := ask[int](b, bareAxes); bare > 0 {
					t.Errorf("%d charts lack a label or two ticks at width %d", bare, width)
				}
				if blank := ask[int](b, blankCharts); blank > 0 {
					t.Errorf("%d charts are blank at width %d", blank, width)
				}
				if wide := ask[int64](b, "document.documentElement.scrollWidth"); wide > width {
					t.Errorf("the page is %d wide on a screen of %d", wide, width)
				}
				b.keep(fmt.Sprintf("%s-%d.png", name, width), chromedp.FullScreenshot(100))
			}
			const onPaper = `(dispatchEvent(new Event("beforeprint")), [...document.querySelectorAll(".halves canvas")].map(c => c.clientWidth))`
			if widths := ask[[]int](b, onPaper); len(widths) > 0 && slices.Max(widths) > 340 {
				t.Errorf("charts in two columns are %v wide on paper", widths)
			}
			b.keep(name+"-print.pdf", chromedp.PrintToPDF())
		})
	}

	t.Run("zoom", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(all["peaks"])
		const plots = `document.querySelector("[data-zoom]").plots`
		expect := func(low, high float64) {
			t.Helper()
			for _, got := range ask[[][2]float64](b, plots+`.map(u => [u.scales.x.min, u.scales.x.max])`) {
				if !near(got[0], low, 0.5) || !near(got[1], high, 0.5) {
					t.Errorf("x runs over %v, want %v to %v", got, low, high)
				}
			}
		}
		at := ask[[3]float64](b, `(u => [20, 50].map(x => u.rect.left + u.valToPos(x, "x")).concat(u.rect.top + 50))(`+plots+`[0])`)
		b.do(chromedp.DragAndDropXY(at[0], at[2], at[1], at[2]))
		expect(20, 50)
		b.keep("zoomed.png", chromedp.CaptureScreenshot())
		b.do(chromedp.Click(chromedp.CSS(`button[title="Zoom in"]`)))
		expect(27.5, 42.5)
		b.do(chromedp.Click(chromedp.CSS(`button[title="Show all"]`)))
		expect(-2.5, 102)
	})

	t.Run("sort and filter", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(all["groups"])
		expect := func(want ...string) {
			t.Helper()
			if got := ask[[]string](b, `[...document.querySelectorAll("#groups tbody th")].map(c => c.textContent)`); !slices.Equal(got, want) {
				t.Errorf("the groups are %q, want %q", got, want)
			}
		}
		byName := chromedp.Click(chromedp.CSS(`#groups th:first-child button`))
		b.do(byName, byName)
		expect(append(strings.Fields("w9 w8 w7 w6 w5 w4 w3 w2"), awkward)...)
		b.do(chromedp.Click(chromedp.CSS(`#groups th:nth-child(5) button`)))
		sorted := slices.Delete(slices.Clone(all["groups"].result.Groups), 1, 2)
		slices.SortFunc(sorted, func(a, b *fit.Result) int { return cmp.Compare(a.Parameters[1].Value, b.Parameters[1].Value) })
		var names []string
		for _, g := range sorted {
			names = append(names, g.Group)
		}
		expect(append(names, "w2")...)
		if drawn := ask[int](b, `[...document.querySelectorAll("#groups .line")].filter(p => p.getTotalLength() > 100).length`); drawn != 8 {
			t.Errorf("%d groups have a curve, want 8", drawn)
		}
		b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "w2"))
		expect("w2")
	})
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }
