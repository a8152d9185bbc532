package models

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/suggest"
)

// spec is a parsed name.
type spec struct {
	vendor        vendor
	model, effort string
}

func (s spec) String() string {
	if s.effort == "" {
		return s.vendor.name + ":" + s.model
	}
	return s.vendor.name + ":" + s.model + ", " + s.effort
}

var (
	openAIName = regexp.MustCompile(`^(ft:|(gpt-\d|chatgpt-|o\d+($|-)))`)
	// Models known to take no effort. Any other is sent it, and refuses for itself.
	effortless = regexp.MustCompile(`^(ft:)?(gpt-[34]|chatgpt-|gpt-5-chat|o1-mini|o1-preview|` +
		`claude-([23]|instant|haiku-4|(sonnet|opus)-4(-[01])?($|-\d{8})|sonnet-4-5))`)
)

func parseName(name, effortOption string) (spec, error) {
	name, effort, hasEffort := strings.Cut(name, ",")
	name = strings.TrimSpace(name)
	effort, effortOption = strings.ToLower(strings.TrimSpace(effort)), strings.ToLower(strings.TrimSpace(effortOption))
	switch {
	case hasEffort && effort == "":
		return spec{}, errors.New(`a comma must be followed by an effort, as in "o3, high"`)
	case effort != "" && effortOption != "" && effort != effortOption:
		return spec{}, fmt.Errorf("the effort is given as both %q and %q; keep one", effort, effortOption)
	}

	prefix, model, _ := strings.Cut(name, ":")
	v, named := vendorNamed(strings.ToLower(strings.TrimSpace(prefix)))
	switch {
	case named, name == "":
	case openAIName.MatchString(name):
		v, _ = vendorNamed(chat.OpenAI)
		model = name
	case strings.HasPrefix(name, "claude-"):
		v, _ = vendorNamed(chat.Anthropic)
		model = name
	default:
		return spec{}, unknownVendor(name)
	}
	s := spec{v, strings.TrimSpace(model), cmp.Or(effort, effortOption)}
	if s.model == "" {
		return spec{}, errors.New(`no model is named; write one such as "openai:gpt-4.1"`)
	}
	if !utf8.ValidString(s.model) || strings.ContainsFunc(s.model, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return spec{}, errors.New(`a model's name has no spaces or control characters; an effort follows a comma, as in "o3, high"`)
	}
	return s, s.checkEffort()
}

// unknownVendor explains a name that neither has a vendor nor implies one.
func unknownVendor(name string) error {
	const problem = "cannot tell the vendor; "
	if i := strings.IndexAny(name, ":/"); i >= 0 {
		if meant, ok := suggest.Nearest(name[:i], []string{chat.OpenAI, chat.Anthropic, chat.Ollama}); ok && !strings.HasPrefix(name, "llama") {
			return fmt.Errorf(problem+"did you mean %q?", meant+":"+name[i+1:])
		}
	}
	if model, effort, ok := strings.Cut(name, " "); ok && openAIName.MatchString(model) {
		return fmt.Errorf("an effort follows a comma, as in %q", model+", "+strings.TrimSpace(effort))
	}
	return errors.New(problem + `start the name with "openai:", "anthropic:" or "ollama:"`)
}

func (s spec) checkEffort() error {
	switch {
	case s.effort == "":
	case !slices.Contains(s.vendor.efforts, s.effort):
		return fmt.Errorf("unknown effort %q; %s takes %s", s.effort, s.vendor.name, strings.Join(s.vendor.efforts, ", "))
	case effortless.MatchString(s.model):
		return fmt.Errorf("%s takes no reasoning effort; leave it out, or pick a model that does, such as o3", s.model)
	}
	return nil
}
