package release

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module  = "github.com/reeve-go/reeve"
	root    = "../.."
	listing = root + "/testdata/api.txt"
)

var extend = flag.Bool("extend", false, "add new exported names to testdata/api.txt")

func goTool(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = root
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return lines(string(out))
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

var publicPackages = []string{"./graph/...", "./conditions/...", "./nodes/...", "./checkpoint/..."}

func TestTheReleasedAPIStillStands(t *testing.T) {
	committed, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	released, present := lines(string(committed)), exportedAPI(t)
	for _, line := range released {
		if !slices.Contains(present, line) {
			t.Errorf("removed or changed, which breaks programs: %s", line)
		}
	}
	if *extend && !t.Failed() {
		if err := os.WriteFile(listing, []byte(strings.Join(present, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range present {
		if !slices.Contains(released, line) {
			t.Errorf("new; promise it with `go test ./internal/release -extend`: %s", line)
		}
	}
}

// exportedAPI has one line for each thing that a program can depend on.
func exportedAPI(t *testing.T) []string {
	exports := map[string]string{}
	for _, line := range goTool(t, append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, publicPackages...)...) {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var api []string
	for path := range exports {
		short, ours := strings.CutPrefix(path, module+"/")
		if !ours || slices.Contains(strings.Split(short, "/"), "internal") {
			continue
		}
		pkg, err := imports.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, feature := range features(object) {
					if api = append(api, short+": "+feature); strings.Contains(feature, "/internal/") {
						t.Errorf("users cannot name a type in %s: %s", short, feature)
					}
				}
			}
		}
	}
	slices.Sort(api)
	return api
}

func features(object types.Object) []string {
	name := object.Name()
	text := func(t types.Type) string { return typeText(t, object.Pkg()) }
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, text(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{"var " + name + " " + text(object.Type())}
	case *types.Func:
		return []string{"func " + name + signature(object.Signature(), text)}
	}
	named, ok := object.Type().(*types.Named)
	if !ok {
		return []string{"type " + name + " = " + text(types.Unalias(object.Type()))}
	}
	// An interface is one line, since adding a method to it is a break too.
	found := []string{"type " + text(named) + " " + text(named.Underlying())}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		found = []string{"type " + text(named) + " struct"}
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				found = append(found, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name, field.Name(), text(field.Type()), fields.Tag(i))))
			}
		}
	}
	onValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method := selection.Obj(); method.Exported() {
			receiver := name
			if onValue.Lookup(nil, method.Name()) == nil {
				receiver = "*" + name
			}
			found = append(found, fmt.Sprintf("method (%s) %s%s", receiver, method.Name(), signature(method.Type().(*types.Signature), text)))
		}
	}
	return found
}

// signature leaves out the names of parameters and results, which no caller depends on.
func signature(sig *types.Signature, text func(types.Type) string) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	typeParams, _, _ := strings.Cut(strings.TrimPrefix(text(sig), "func"), "(")
	bare := types.NewSignatureType(nil, nil, nil, unnamed(sig.Params()), unnamed(sig.Results()), sig.Variadic())
	return typeParams + strings.TrimPrefix(text(bare), "func")
}

func typeText(t types.Type, in *types.Package) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		switch {
		case pkg == in:
			return ""
		case strings.Contains(pkg.Path(), "/internal/"):
			return pkg.Path()
		}
		return pkg.Name()
	})
}

func TestImportsPointOneWay(t *testing.T) {
	mayNotImport := map[string][]string{
		"checkpoint": {"graph", "conditions", "nodes", "cmd"},
		"graph":      {"conditions", "nodes", "cmd"},
		"conditions": {"nodes", "cmd"},
		"nodes":      {"cmd"},
	}
	for _, line := range goTool(t, append([]string{"list", "-f", `{{.ImportPath}} {{join .Deps " "}}`}, publicPackages...)...) {
		paths := strings.Fields(line)
		for _, dependency := range paths[1:] {
			if slices.Contains(mayNotImport[layer(paths[0])], layer(dependency)) {
				t.Errorf("%s imports %s", paths[0], dependency)
			}
		}
	}
}

func layer(path string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/")
	return first
}
