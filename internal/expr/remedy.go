package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/reeve-go/reeve/internal/suggest"
)

const (
	maxListed       = 20 // field names in an error
	numbersHint     = "; ints and doubles do not mix: write 1.0 for 1, or convert with double() or int()"
	operatorHint    = "; the operators are ==, !=, &&, || and !"
	commonFunctions = "size, contains, startsWith, endsWith, matches, lowerAscii, upperAscii, timestamp, duration"
)

// mistake is one finding of the checker. rest is its line from the place that it points at.
type mistake struct{ message, source, rest string }

// remedy returns what to add to the mistake's message, or "".
func (p *provider) remedy(m mistake, variable string, root *types.Type) string {
	_, name, _ := strings.Cut(m.message, "'")
	name, _, _ = strings.Cut(name, "'")
	switch {
	case strings.HasPrefix(m.message, "undefined field") && len(p.lacking[name]) > 0:
		owner := p.lacking[name][0]
		p.lacking[name] = p.lacking[name][1:]
		return owner.hint(name, m.rest)
	case strings.HasPrefix(m.message, "undeclared reference") && strings.Contains(m.source, name+"("):
		return cmp.Or(suggest.Hint(name, strings.Split(commonFunctions, ", ")), "; common functions are "+commonFunctions)
	case strings.HasPrefix(m.message, "undeclared reference"):
		return p.variableHint(name, variable, root)
	case strings.HasPrefix(m.message, "found no matching overload"):
		return m.overloadHint(name)
	case strings.HasSuffix(m.message, "does not support field selection") && matches(`^\.\s*(len|length|size)\b`, m.rest):
		return "; write .size()"
	case strings.HasPrefix(m.message, "Syntax error"):
		// The parser takes "not" for a variable, and stumbles only on what follows it.
		if matches(`(?i)^([=&|]|(and|or|not)$)`, name) || matches(`\bnot\s+`+regexp.QuoteMeta(m.rest), m.source) {
			return operatorHint
		}
	}
	return ""
}

func (p *provider) variableHint(name, variable string, root *types.Type) string {
	switch lower := strings.ToLower(name); lower {
	case "true", "false":
		return "; write " + lower
	case "none", "nil", "null":
		return "; write null"
	}
	if s, ok := p.named(root.TypeName()); ok {
		if field, ok := suggest.Nearest(name, s.names()); ok {
			return fmt.Sprintf("; did you mean %q?", variable+"."+spelling(field))
		}
	}
	return fmt.Sprintf("; the only variable is %q, and text needs quotes", variable)
}

func (m mistake) overloadHint(function string) string {
	_, operands, _ := strings.Cut(m.message, " applied to '")
	switch {
	case function == "_[_]" && strings.HasPrefix(operands, "(struct "):
		const dot = "; a struct's field follows a dot"
		if key := regexp.MustCompile(`^\[\s*["']([^"']{1,100})["']\s*\]`).FindStringSubmatch(m.rest); key != nil {
			return dot + ": " + selection(key[1])
		}
		return dot + ", and only a map or a list takes brackets"
	case function == "@in" && strings.HasPrefix(operands, "(string, struct "):
		return "; test a struct's field with has(), as in has(a.b)"
	case function == "@in" && operands == "(string, string)'":
		return "; search text with text.contains(part)"
	case function == "contains" && matches(`^(list|map)\(`, operands):
		return "; search a list or a map with in, as in item in list"
	case strings.Contains(operands, "int") && strings.Contains(operands, "double"):
		return numbersHint
	case strings.Contains(operands, "null"):
		return "; only a pointer or a JSON value can be null: test for empty with has()"
	}
	return ""
}

// hint says what a name that the struct lacks might have meant. rest begins at the dot before it.
func (s *structType) hint(name, rest string) string {
	var names []string
	for _, f := range s.fields {
		if strings.HasPrefix(f.name, name+"-") && strings.HasPrefix(rest, "."+f.name) { // read as a subtraction
			return "; " + selection(f.name)
		}
		names = append(names, spelling(f.name))
	}
	meant, found := suggest.Nearest(name, s.names())
	if i := slices.IndexFunc(s.fields, func(f jsonField) bool { return f.goName == name }); i >= 0 {
		meant, found = s.fields[i].name, true
	}
	switch {
	case found:
		return fmt.Sprintf("; did you mean %q?", spelling(meant))
	case len(names) == 0:
		return ""
	case len(names) > maxListed:
		names = append(names[:maxListed], "...")
	}
	return "; the fields are " + strings.Join(names, ", ")
}

// selection says how to read the field with a JSON name.
func selection(name string) string {
	if !matches(`^[\w./ -]+$`, name) { // all that CEL allows between backticks
		return fmt.Sprintf("no rule can spell %q, so give the field a JSON name in ASCII letters", name)
	}
	return "write ." + spelling(name)
}

// spelling is a field's name as a rule must write it.
func spelling(name string) string {
	if matches(`^[A-Za-z_]\w*$`, name) && !slices.Contains([]string{"in", "true", "false", "null"}, name) {
		return name
	}
	return "`" + name + "`"
}

func matches(pattern, text string) bool {
	found, _ := regexp.MatchString(pattern, text) // a pattern too large to compile matches nothing
	return found
}
