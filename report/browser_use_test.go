package report

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// saved presses a button, and returns the file that it offers.
func (b tab) saved(title string) string {
	return ask[string](b, `new Promise(done => {
		URL.createObjectURL = blob => (blob.text().then(done), "#");
		HTMLAnchorElement.prototype.click = () => {};
		document.querySelector('button[title="`+title+`"]').click();
	})`)
}

// troubledScene has two points in w1, a formula for the name of its second group, and w3 unconfirmed.
func troubledScene(t *testing.T) scene {
	columns := doseColumns(5)
	for i := range 12 {
		columns[0].Labels[12+i] = "=1+" + strings.Repeat("long", 20)
		if i >= 2 {
			columns[2].Numbers[i] = math.NaN()
		}
	}
	data := must(table.New(columns...))
	r := must(fit.ByGroup(t.Context(), must(model.Compile("y ~ low + top/(1 + (dose/ec50)^h); ec50 > 0; h > 0", nil)), data, fit.GroupOptions{By: "well"}))
	r.Groups[0].Status, r.Groups[2].Status = langevin.Confirmed, langevin.Unconfirmed
	return scene{r, data}
}

func TestGroupsInBrowser(t *testing.T) {
	b := tab{t, startBrowser(t)}
	b.open(troubledScene(t))
	const names = `[...document.querySelectorAll("#groups tbody th")].map(c => c.textContent.slice(0, 2)).join(" ")`
	expect := func(expression, want string) {
		t.Helper()
		if got := ask[string](b, "String("+expression+")"); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
	expect(`document.querySelectorAll("#groups td.good").length`, "3")
	byValue := chromedp.Click(chromedp.CSS(`#groups th:nth-child(5) button`))
	for range 2 {
		b.do(byValue)
		expect(names+`.split(" ").slice(3).sort()`, "w1,w3")
	}
	rows := must(csv.NewReader(strings.NewReader(b.saved("Save the table as CSV"))).ReadAll())
	if isText := func(row []string) bool { return strings.HasPrefix(row[0], "'=1+") }; len(rows) != 6 || rows[0][3] != "low error" || !slices.ContainsFunc(rows, isText) {
		t.Errorf("the CSV is %q", rows)
	}
	expect(`(getSelection().selectAllChildren(document.getElementById("groups")), getSelection().toString().trim().split("\t").slice(0, 4))`, "well,Plot,Status,low")
	expect(`(getSelection().empty(), document.getElementById("status").value = 0, dispatchEvent(new Event("pageshow")), `+names+`.split(" ").sort())`, "=1,w4,w5")

	const shown = `(d => [d.open, d.querySelectorAll("canvas").length, d.querySelectorAll("tbody tr").length])(document.querySelector("dialog"))`
	b.do(chromedp.EmulateViewport(360, 700))
	expect(`(s => (s.scrollLeft = 300, [...s.querySelectorAll("tr > :first-child")].every(c => c.getBoundingClientRect().left >= 0 && c.offsetWidth < 150)))(document.querySelector(".tall"))`, "true")
	for _, open := range []chromedp.Action[chromedp.Void]{
		chromedp.Click(chromedp.CSS(`#groups tbody th`)), chromedp.SendKeys(chromedp.CSS(`#groups tbody button`), "\r"),
	} {
		b.do(open)
		expect(shown, "true,2,4")
		b.keep("group.png", chromedp.CaptureScreenshot())
		b.do(chromedp.Click(chromedp.CSS(`dialog form button`)))
		expect(`document.querySelector("dialog").open`, "false")
	}
}

func TestReadingAndSavingInBrowser(t *testing.T) {
	b, s := tab{t, startBrowser(t)}, decayScene(t)
	b.open(s)
	y := must(s.table.Numbers(1))[3]
	pointing := fmt.Sprintf(`(u => (u.over.dispatchEvent(new PointerEvent("pointerdown", {clientX: u.rect.left + u.valToPos(3, "x") + 5, clientY: u.rect.top + u.valToPos(%v, "y") - 5})),
		u.over.querySelector("output").textContent))(document.querySelector("[data-zoom]").plots[0])`, y)
	if got, want := ask[string](b, pointing), fmt.Sprintf("Line 4: 3, %.6g", y); got != want {
		t.Errorf("pointing shows %q, want %q", got, want)
	}
	var figure struct {
		Legend []string `xml:"text"`
		Texts  []string `xml:"g>text"`
	}
	svg := b.saved("Save the figure as SVG")
	if err := xml.Unmarshal([]byte(svg), &figure); err != nil || !slices.Contains(figure.Texts, awkward) || !slices.Contains(figure.Legend, "Fit") || strings.Contains(svg, "NaN") {
		t.Errorf("the SVG has %q: %v", figure, err)
	}
	if rows := must(csv.NewReader(strings.NewReader(b.saved("Save the table as CSV"))).ReadAll()); rows[1][1] != exactly(s.value("a")) {
		t.Errorf("the CSV is %q", rows)
	}

	for i := range s.result.Parameters {
		s.result.Parameters[i].Name += strings.Repeat("_long", 10)
		s.result.Rivals = append(s.result.Rivals, slices.Repeat([]fit.Rival{{Values: []fit.Number{1e-7 / 3, 1, 1}}}, 4)...)
	}
	s.result.Profiled = true
	b.open(scene{result: s.result})
	const fitPaper = `(dispatchEvent(new Event("beforeprint")), [...document.querySelectorAll("table")].every(t => t.getBoundingClientRect().width <= 680))`
	if !ask[bool](b, fitPaper+` && document.body.textContent.includes("95% profile interval")`) {
		t.Error("a table is wider than paper, or its intervals are misnamed")
	}
}
