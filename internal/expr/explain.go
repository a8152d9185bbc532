package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"github.com/reeve-go/reeve/internal/suggest"
)

const (
	maxQuoted       = 200 // characters of an expression in an error
	maxListed       = 20  // field names in an error
	numbersHint     = "; ints and doubles do not mix: write 1.0 for 1, or convert with double() or int()"
	operatorHint    = "; the operators are ==, !=, &&, || and !"
	commonFunctions = "size, contains, startsWith, endsWith, matches, lowerAscii, upperAscii, timestamp, duration"
)

// explain puts the checker's findings on one line, each with a remedy if known.
func (p *provider) explain(issues []*cel.Error, source, variable string, root *types.Type) string {
	var found []string
	for _, issue := range issues {
		message := strings.TrimSuffix(issue.Message, " (in container '')")
		found = append(found, position(issue.Location)+message+p.remedy(message, source, variable, root))
		if strings.HasPrefix(message, "Syntax error") {
			break // the rest follow from the first
		}
	}
	return strings.Join(found, "; also ")
}

func (p *provider) remedy(message, source, variable string, root *types.Type) string {
	_, name, _ := strings.Cut(message, "'")
	name, _, _ = strings.Cut(name, "'")
	switch {
	case strings.HasPrefix(message, "undefined field") && len(p.lacking[name]) > 0:
		owner := p.lacking[name][0]
		p.lacking[name] = p.lacking[name][1:]
		return owner.hint(name)
	case strings.HasPrefix(message, "undeclared reference") && strings.Contains(source, name+"("):
		return cmp.Or(suggest.Hint(name, strings.Split(commonFunctions, ", ")), "; common functions are "+commonFunctions)
	case strings.HasPrefix(message, "undeclared reference"):
		if s, ok := p.named(root.TypeName()); ok {
			if field, ok := suggest.Nearest(name, s.names()); ok {
				return fmt.Sprintf("; did you mean %q?", variable+"."+field)
			}
		}
		return fmt.Sprintf("; the only variable is %q", variable)
	case strings.HasPrefix(message, "found no matching overload"):
		if strings.Contains(message, "int") && strings.Contains(message, "double") {
			return numbersHint
		}
		if strings.Contains(message, "null") {
			return "; only a pointer or a JSON value can be null: test for empty with has()"
		}
	case strings.HasPrefix(message, "Syntax error"):
		if foreign, _ := regexp.MatchString(`(?i)^([=&|]|(and|or|not)$)`, name); foreign {
			return operatorHint
		}
	}
	return ""
}

// hint says what a name that the struct lacks might have meant.
func (s *structType) hint(name string) string {
	for _, f := range s.fields {
		if f.goName == name {
			return fmt.Sprintf("; did you mean %q?", f.name)
		}
	}
	names := s.names()
	if hint := suggest.Hint(name, names); hint != "" || len(names) == 0 {
		return hint
	}
	if len(names) > maxListed {
		names = append(names[:maxListed], "...")
	}
	return "; the fields are " + strings.Join(names, ", ")
}

func explainEval(source string, positions *ast.SourceInfo, err error) error {
	var at, remedy string
	if failure, ok := errors.AsType[*types.Err](err); ok {
		at = position(positions.GetStartLocation(failure.NodeID()))
	}
	switch message := err.Error(); {
	case strings.HasPrefix(message, "no such key"):
		remedy = "; test for it first with has() or in"
	case strings.HasPrefix(message, "no such overload"):
		remedy = "; a value is null or of another type (a number in a JSON value is a double)"
	}
	return fmt.Errorf("%s: %s%w%s", quote(source), at, err, remedy)
}

func notBool(source, typeName string) error {
	return fmt.Errorf("%s: gives %s, not true or false", quote(source), typeName)
}

// position is "line:column: ", counted from 1, or "" when unknown.
func position(l common.Location) string {
	if l.Line() < 1 {
		return ""
	}
	return fmt.Sprintf("%d:%d: ", l.Line(), l.Column()+1)
}

func quote(source string) string {
	if runes := []rune(source); len(runes) > maxQuoted {
		source = string(runes[:maxQuoted]) + "..."
	}
	if strconv.CanBackquote(source) {
		return "`" + source + "`"
	}
	return strconv.Quote(source)
}
