package chat

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// The providers that this project has a client for.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
	Ollama    = "ollama"
	Scripted  = "modeltest"
)

// Info names a model. A field is empty when it is not known.
type Info struct{ Provider, Name string }

// named is how the models of this project say what they are.
type named interface {
	Provider() string
	Name() string
}

// Identify names one of this project's models or a langchaingo client, also
// inside wrappers that embed it or return it from an Unwrap() llms.Model method.
func Identify(m llms.Model) Info {
	switch m := innermost(m).(type) {
	case nil:
		return Info{}
	case named:
		return Info{m.Provider(), m.Name()}
	default:
		return stockClient(m)
	}
}

// IsNil reports whether m is nil or a nil pointer, as after an ignored error from a constructor.
func IsNil(m llms.Model) bool { return !reflect.Indirect(reflect.ValueOf(m)).IsValid() }

// innermost returns the model under all wrappers, or nil if one is a nil pointer.
func innermost(m llms.Model) llms.Model {
	const maxDepth = 16 // A wrapper may unwrap to itself.
	for range maxDepth {
		if IsNil(m) {
			return nil
		}
		inner := unwrap(m)
		if inner == nil {
			break
		}
		m = inner
	}
	return m
}

func unwrap(m llms.Model) llms.Model {
	if w, ok := m.(interface{ Unwrap() llms.Model }); ok {
		return w.Unwrap()
	}
	v := reflect.Indirect(reflect.ValueOf(m))
	if v.Kind() != reflect.Struct {
		return nil
	}
	for i := range v.NumField() {
		if f := v.Type().Field(i); f.Anonymous && f.IsExported() && f.Type.Implements(reflect.TypeFor[llms.Model]()) {
			inner, _ := reflect.TypeAssert[llms.Model](v.Field(i))
			return inner
		}
	}
	return nil
}

// stockClient recognises langchaingo's clients by package, so that none has to be linked.
func stockClient(m llms.Model) Info {
	v := reflect.Indirect(reflect.ValueOf(m))
	if v.Kind() != reflect.Struct {
		return Info{}
	}
	provider, ok := strings.CutPrefix(v.Type().PkgPath(), "github.com/tmc/langchaingo/llms/")
	if !ok {
		return Info{}
	}
	info := Info{Provider: provider}
	if name := v.FieldByName("model"); name.Kind() == reflect.String {
		info.Name = name.String()
	}
	return info
}

var reasoningName = regexp.MustCompile(`(?i)(^|/|^ft:)(o\d+($|[-:])|gpt-[5-9]($|[-.:]))`)

// IsReasoning reports whether name is one of OpenAI's reasoning models, which
// take an effort and refuse any temperature but 1.
func IsReasoning(name string) bool { return reasoningName.MatchString(name) }
