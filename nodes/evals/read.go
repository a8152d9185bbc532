package evals

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/internal/textfile"
	"github.com/reeve-go/reeve/nodes"
)

const maxFileSize = 256 << 20

// ReadFile is [Read] for the file at path.
func ReadFile(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("evals: %w", err)
	}
	defer file.Close()
	return read(file, "evals: "+path)
}

// Read reads cases from JSON Lines. Each line is an object such as
//
//	{"request": "Where is my parcel?", "worker": "orders"}
//
// whose keys are the fields of [Case] in lower case, or "worker" for one worker and
// with "" for none. It takes UTF-8 and, with a byte-order mark, UTF-16, and passes
// over blank lines and those that start with # or //. Its error names the lines at fault.
func Read(r io.Reader) ([]Case, error) { return read(r, "evals") }

func read(r io.Reader, source string) ([]Case, error) {
	// Not textfile.Decode, which stops at the first bad byte: every line at fault is named.
	data, err := textfile.Read(transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder())), maxFileSize)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return nil, fmt.Errorf("%s: it is larger than %d MiB; split it", source, maxFileSize>>20)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	var cases []Case
	var problems []error
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n") {
		// Joined files have marks inside, and Ctrl-Z ends some from Windows.
		line = strings.TrimSpace(strings.Trim(line, "\ufeff\x1a"))
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		if strings.HasPrefix(line, "[") { // Every line of it would be an error.
			return nil, fmt.Errorf("%s: line %d: it is a JSON list; put one object on each line, with no list around them", source, i+1)
		}
		c, err := parseCase(line)
		if c.Line = i + 1; err != nil {
			problems = append(problems, fmt.Errorf("%s: line %d: %w", source, c.Line, err))
		}
		cases = append(cases, c)
	}
	if len(problems) > 0 {
		return nil, firstProblems(problems)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: there are no cases", source)
	}
	return cases, nil
}

// field is where a key's value goes, and in words what it must be.
type field struct {
	into any
	want string
}

func parseCase(line string) (c Case, err error) {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return c, errors.New("it is not UTF-8 text; save the file as UTF-8")
	}
	const list, byName = "text or a list of texts", "an object with a text for each name"
	var id, brief json.RawMessage
	var worker *string
	err = decodeObject([]byte(line), map[string]field{
		"id": {into: &id}, "note": {into: new(json.RawMessage)}, "brief": {into: &brief},
		"request": {&c.Request, "text"}, "values": {&c.Values, "an object"},
		"worker":   {&worker, `text; for several use "workers"`},
		"workers":  {(*texts)(&c.Workers), list},
		"contains": {(*texts)(&c.Contains), list}, "excludes": {(*texts)(&c.Excludes), list},
		"tools": {(*texts)(&c.Tools), list}, "approve": {(*texts)(&c.Approve), "a tool's name or a list of them"},
		"reports": {&c.Reports, byName}, "results": {&c.Results, byName},
	})
	switch {
	case err != nil:
		return c, err
	case worker != nil && c.Workers != nil:
		return c, errors.New(`it has both "worker" and "workers"; keep one`)
	case worker != nil:
		c.Workers = []string{*worker}
	}
	for i, name := range c.Workers {
		c.Workers[i] = strings.TrimSpace(name)
	}
	c.Workers = slices.DeleteFunc(c.Workers, blank)
	if json.Unmarshal(id, &c.ID) != nil {
		c.ID = string(id)
	}
	if brief != nil {
		if c.Brief, err = parseBrief(brief); err != nil {
			return c, fmt.Errorf(`in "brief": %w`, err)
		}
	}
	return c, c.check()
}

func parseBrief(data json.RawMessage) (*nodes.Brief, error) {
	var b nodes.Brief
	if json.Unmarshal(data, &b.Goal) == nil {
		return &b, nil
	}
	var inputs map[string]string
	err := decodeObject(data, map[string]field{
		"goal": {&b.Goal, "text"}, "constraints": {&b.Constraints, "text"}, "expect": {&b.Expect, "text"},
		"inputs": {&inputs, "an object with the output of each earlier worker"},
	})
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		b.Inputs = append(b.Inputs, nodes.Input{ID: name, Worker: name, Report: nodes.Report{Output: inputs[name]}})
	}
	return &b, err
}

// decodeObject refuses unknown and repeated keys: either could switch a check off unseen.
func decodeObject(data []byte, fields map[string]field) error {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return fmt.Errorf("it is not JSON (%w); put one whole object on each line", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	seen := map[string]bool{}
	for decoder.More() {
		token, _ := decoder.Token() // The JSON is valid.
		written, _ := token.(string)
		key := strings.ToLower(strings.TrimSpace(written))
		f, ok := fields[key]
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case err != nil:
			return err
		case !ok:
			valid := slices.Sorted(maps.Keys(fields))
			return fmt.Errorf("unknown key %s%s", quote(written), cmp.Or(suggest.Hint(key, valid), "; the keys are "+strings.Join(valid, ", ")))
		case seen[key]:
			return fmt.Errorf("the key %q is there twice", key)
		case string(value) == "null" && (key == "worker" || key == "workers"):
			return fmt.Errorf(`%q is null; write "" for a request that is out of scope, or leave the key out`, key)
		case string(value) != "null" && json.Unmarshal(value, f.into) != nil:
			return fmt.Errorf("%q must be %s", key, f.want)
		}
		seen[key] = true
	}
	return nil
}

// texts is a list that may be written as its only item.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*t = texts{""}
		return json.Unmarshal(data, &(*t)[0])
	}
	return json.Unmarshal(data, (*[]string)(t))
}
