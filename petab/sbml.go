package petab

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
)

// An element is one of XML.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr
	Children   []*element
	Text       string
}

// UnmarshalXML keeps the two parts of a number apart, which a <sep/> divides.
func (e *element) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	const mostDepth = 500
	e.XMLName, e.Attributes = start.Name, start.Attr
	for open := []*element{e}; len(open) > 0; {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch last := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			if len(open) == mostDepth {
				return xml.UnmarshalError("the elements are nested too deep")
			}
			child := &element{XMLName: token.Name, Attributes: token.Attr}
			last.Children, open = append(last.Children, child), append(open, child)
			if child.name() == "sep" {
				last.Text += " "
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(last.Children) < 2 {
				last.Text += string(token)
			}
		}
	}
	return nil
}

func (e *element) name() string { return e.XMLName.Local }

func (e *element) get(attribute string) string {
	for _, a := range e.Attributes {
		if a.Name.Local == attribute {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

func (e *element) is(attribute string) bool { return isTrue(e.get(attribute)) }

func isTrue(value string) bool { return value == "true" || value == "1" }

// uses reports whether anything in an element is of a namespace.
func (e *element) uses(space string) bool {
	return e.XMLName.Space == space || slices.ContainsFunc(e.Attributes, func(a xml.Attr) bool { return a.Name.Space == space }) ||
		slices.ContainsFunc(e.Children, func(child *element) bool { return child.uses(space) })
}

// child returns nil if there is none, or if e is nil.
func (e *element) child(name string) *element {
	for i := 0; e != nil && i < len(e.Children); i++ {
		if e.Children[i].name() == name {
			return e.Children[i]
		}
	}
	return nil
}

// list returns the items of one, such as listOfSpecies.
func (e *element) list(of string) (items []*element) {
	if list := e.child("listOf" + of); list != nil {
		for _, item := range list.Children {
			if item.name() != "notes" && item.name() != "annotation" {
				items = append(items, item)
			}
		}
	}
	return items
}

// math returns the formula within an element, or nil.
func (e *element) math() *element {
	if math := e.child("math"); math != nil && len(math.Children) > 0 {
		return math.Children[0]
	}
	return nil
}

// A symbol is whatever has an id that a formula can use.
type symbol struct {
	*element
	// These are formulas, or nil.
	initial, assigned, rate *element
	// changes are what the reactions do to a species.
	changes []change
	// events are those that set it.
	events []*element
}

type change struct {
	reaction  string
	reference *element
	sign      string
}

type sbml struct {
	path             string
	symbols          map[string]*symbol
	ids              []string // in the order of the file
	conversionFactor string
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func readSBML(path string, text []byte) *sbml {
	var root element
	if err := xml.Unmarshal(text, &root); err != nil {
		refuse("%s: %w", path, err)
	}
	m, model := &sbml{path: path, symbols: map[string]*symbol{}}, root.child("model")
	if root.name() != "sbml" || model == nil || root.get("level") != "2" && root.get("level") != "3" {
		refuse("%s is no model in SBML of level 2 or 3", path)
	}
	m.conversionFactor = model.get("conversionFactor")
	for _, a := range root.Attributes {
		if a.Name.Local == "required" && isTrue(a.Value) && slices.ContainsFunc(root.Children, func(e *element) bool { return e.uses(a.Name.Space) }) {
			m.refuse("the package " + a.Name.Space)
		}
	}
	for _, list := range [...]string{"FunctionDefinitions", "Compartments", "Species", "Parameters", "Reactions"} {
		for _, item := range model.list(list) {
			m.define(item)
		}
	}
	for _, reaction := range model.list("Reactions") {
		m.addChanges(reaction)
	}
	for _, assignment := range model.list("InitialAssignments") {
		m.find(assignment.get("symbol")).initial = assignment.math()
	}
	for _, rule := range model.list("Rules") {
		switch rule.name() {
		case "assignmentRule":
			m.find(rule.get("variable")).assigned = rule.math()
		case "rateRule":
			m.find(rule.get("variable")).rate = rule.math()
		default:
			m.refuse("an " + rule.name())
		}
	}
	for _, event := range model.list("Events") {
		m.addEvent(event)
	}
	return m
}

func (m *sbml) refuse(what string) { refuse("%s has %s, which cannot be translated", m.path, what) }

func (m *sbml) define(item *element) {
	switch id := item.get("id"); {
	case !identifier.MatchString(id) || m.symbols[id] != nil:
		refuse("%s: the id %q of a %s is not valid, or not its own", m.path, id, item.name())
	case item.is("fast"):
		m.refuse("the fast reaction " + id)
	default:
		m.symbols[id], m.ids = &symbol{element: item}, append(m.ids, id)
	}
}

func (m *sbml) find(id string) *symbol {
	if m.symbols[id] == nil {
		refuse("%s uses %q, but does not define it", m.path, id)
	}
	return m.symbols[id]
}

func (m *sbml) addChanges(reaction *element) {
	for _, side := range [...]struct{ list, sign string }{{"Reactants", "-"}, {"Products", "+"}} {
		for _, reference := range reaction.list(side.list) {
			if reference.get("id") != "" {
				m.define(reference)
			}
			if species := m.find(reference.get("species")); !species.is("boundaryCondition") && !species.is("constant") {
				species.changes = append(species.changes, change{reaction.get("id"), reference, side.sign})
			}
		}
	}
}

func (s *symbol) hasFormula() bool {
	return s.initial != nil || s.assigned != nil || s.rate != nil || s.events != nil
}

func (s *symbol) isConcentration() bool {
	return s.name() == "species" && !s.is("hasOnlySubstanceUnits")
}
