package teamfile

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/schema"
	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/internal/template"
	"github.com/reeve-go/reeve/internal/yamltree"
)

// valuePrefix marks a [nodes.Value], which the model neither sees nor sets, as in {values.customer}.
const valuePrefix = "values."

// parameters checks one tool's parameters against their uses.
type parameters struct {
	*loader
	declared yamltree.Named[parameterSpec]
	used     map[string]bool
	fixed    []string // The names with valuePrefix.
}

func (p *parameters) template(at *yamltree.Node, text string) template.Template {
	t, _ := p.parse(at, text)
	for _, part := range t {
		name := part.Parameter
		switch _, declared := p.declared.Find(name); {
		case strings.HasPrefix(name, valuePrefix):
			p.fixed = append(p.fixed, name)
		case name != "" && !declared:
			hint := suggest.Hint(name, p.declared.Names())
			p.fail(at, "there is no parameter %q%s", name, cmp.Or(hint, "; declare it under parameters, or write {{"+name+"}} for the text {"+name+"}"))
			name, _ = suggest.Nearest(name, p.declared.Names())
		}
		p.used[name] = true
	}
	return t
}

func (p *parameters) templates(at *yamltree.Node, texts map[string]string) map[string]template.Template {
	templates := map[string]template.Template{}
	for name, text := range texts {
		p.checkBraces(at.At(name), text)
		templates[name] = p.template(at.At(name), text)
	}
	return templates
}

func (p *parameters) tree(body *yamltree.Node) any {
	var checkQuotes func(n *yamltree.Node)
	checkQuotes = func(n *yamltree.Node) {
		for _, pair := range n.Pairs {
			if _, declared := p.declared.Find(pair.Key.Text); declared && len(n.Pairs) == 1 && pair.Value.Kind == yamltree.Null {
				p.fail(n, `YAML reads {%s} as a map; put it in quotes`, pair.Key.Text)
				p.used[pair.Key.Text] = true
			}
			checkQuotes(pair.Value)
		}
		for _, item := range n.Items {
			checkQuotes(item)
		}
	}
	checkQuotes(body)
	return body.Value(func(n *yamltree.Node) any { return p.template(n, n.Text) })
}

func (p *parameters) isOptional(t template.Template) bool {
	return slices.ContainsFunc(t, func(part template.Part) bool {
		spec, _ := p.declared.Find(part.Parameter)
		return spec.Optional
	})
}

var (
	parameterName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	argumentRead  = regexp.MustCompile(`\bargs\.(\w+)\b(\s*\()?`)
)

func (p *parameters) checkUse(spec toolSpec) {
	for _, entry := range p.declared {
		switch name := entry.Name.Text; {
		case !parameterName.MatchString(name):
			p.fail(entry.Name, "a parameter's name has letters, digits, _ or -, and starts with a letter")
		case !p.used[name] && len(p.misread) == 0:
			p.fail(entry.Name, "the parameter %q is never used; write {%s} where its value belongs", name, name)
		}
	}
	for _, read := range argumentRead.FindAllStringSubmatch(spec.ApproveWhen, -1) {
		if _, declared := p.declared.Find(read[1]); !declared && read[2] == "" {
			p.fail(spec.At("approve_when"), "approve_when: there is no parameter %q%s", read[1], suggest.Hint(read[1], p.declared.Names()))
		}
	}
}

// property is the JSON schema of one parameter.
type property struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Minimum     json.RawMessage   `json:"minimum,omitempty"`
	Maximum     json.RawMessage   `json:"maximum,omitempty"`
}

func (p *parameters) schema() json.RawMessage {
	properties, required := map[string]property{}, []string{}
	for _, entry := range p.declared {
		if properties[entry.Name.Text] = p.property(entry.Value); !entry.Value.Optional {
			required = append(required, entry.Name.Text)
		}
	}
	return encode(map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

func (p *parameters) property(spec parameterSpec) property {
	prop := property{Type: cmp.Or(spec.Type, "string"), Description: strings.TrimSpace(spec.Description)}
	anyOfType := encode(prop)
	// value reads an enum's item or a bound as the parameter's type.
	value := func(n *yamltree.Node) json.RawMessage {
		raw := n.JSON()
		if n != nil && n.Kind == yamltree.Scalar && prop.Type == "string" {
			raw = encode(n.Text)
		}
		if n != nil && schema.Validate(anyOfType, raw) != nil {
			p.fail(n, "this is not of the parameter's type, %s", prop.Type)
			return nil
		}
		return raw
	}
	if spec.Enum != nil {
		if len(spec.Enum.Items) == 0 {
			p.fail(spec.Enum, "enum must be a list such as [a, b]")
		}
		for _, item := range spec.Enum.Items {
			prop.Enum = append(prop.Enum, value(item))
		}
	}
	if prop.Type == "integer" || prop.Type == "number" {
		prop.Minimum, prop.Maximum = value(spec.Minimum), value(spec.Maximum)
	} else {
		p.refuse(spec.Node, "a parameter of type "+prop.Type, "minimum", "maximum")
	}
	if prop.Type != "string" {
		p.refuse(spec.Node, "a parameter of type "+prop.Type, "pattern")
	} else if _, err := regexp.Compile(spec.Pattern); err != nil {
		p.fail(spec.At("pattern"), "pattern: %v", err)
	} else {
		prop.Pattern = spec.Pattern
	}
	return prop
}

// encode is for values made of strings and valid JSON, which cannot fail.
func encode(v any) json.RawMessage {
	raw, _ := json.Marshal(v)
	return raw
}
