package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
)

const maxQuoted = 200 // characters of an expression in an error

// explain puts the checker's findings on one line, each with a remedy if known.
func (p *provider) explain(issues []*cel.Error, source, variable string, root *types.Type) string {
	var found []string
	for _, issue := range issues {
		message := strings.TrimSuffix(issue.Message, " (in container '')")
		found = append(found, position(issue.Location)+message+p.remedy(mistake{message, source, after(source, issue.Location)}, variable, root))
		if strings.HasPrefix(message, "Syntax error") {
			break // the rest follow from the first
		}
	}
	return strings.Join(found, "; also ")
}

func explainEval(source string, positions *ast.SourceInfo, err error) error {
	var at, remedy string
	if failure, ok := errors.AsType[*types.Err](err); ok {
		at = position(positions.GetStartLocation(failure.NodeID()))
	}
	switch message := err.Error(); {
	case strings.HasPrefix(message, "no such key"):
		remedy = "; test for it first with has() or in"
	case strings.HasPrefix(message, "index out of bounds: -"):
		remedy = "; the last element is list[size(list) - 1]"
	case strings.HasPrefix(message, "index out of bounds"):
		remedy = "; test size() first"
	case strings.HasPrefix(message, "no such overload"):
		remedy = "; a value is null or of another type (a number in a JSON value is a double)"
	}
	return fmt.Errorf("%s: %s%w%s", quote(source), at, err, remedy)
}

func notBool(source, typeName string) error {
	var remedy string
	if typeName == "string" || strings.HasPrefix(typeName, "list") || strings.HasPrefix(typeName, "map") {
		remedy = "; compare it, or test size() > 0"
	}
	return fmt.Errorf("%s: gives %s, not true or false%s", quote(source), typeName, remedy)
}

// position is "line:column: ", counted from 1, or "" when unknown.
func position(l common.Location) string {
	if l.Line() < 1 {
		return ""
	}
	return fmt.Sprintf("%d:%d: ", l.Line(), l.Column()+1)
}

// after is the rest of the line from l on, or "" when unknown.
func after(source string, l common.Location) string {
	line, _ := common.NewTextSource(source).Snippet(l.Line())
	runes := []rune(line)
	return string(runes[min(max(l.Column(), 0), len(runes)):])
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
