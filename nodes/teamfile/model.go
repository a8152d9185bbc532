package teamfile

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/template"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/models"
)

// modelName picks the first name given. The model of the supervisor above is the last resort.
func (l *loader) modelName(own, inherited string) string {
	return cmp.Or(own, l.spec.Model, l.opts.Model, inherited)
}

// model never returns a nil model. A problem is reported once, where the model is first used.
func (l *loader) model(at *yamltree.Node, name, effort string) (llms.Model, *nodes.Price) {
	base, ownEffort, _ := strings.Cut(name, ",")
	spec, declared := l.spec.Models[strings.TrimSpace(base)]
	key := name + "\n" + effort
	if name == "" {
		key = ""
	}
	if l.models[key] == nil {
		l.models[key] = standIn{}
		full := name
		if declared && spec.Name != "" {
			full = withEffort(spec.Name, strings.TrimSpace(ownEffort))
		}
		if at.Kind != yamltree.Scalar && name != "" && name == l.spec.Model {
			at = l.spec.At("model")
		}
		if name == "" {
			l.lack(at, "no model is named; add one such as model: gpt-4.1, or pass --model, or set REEVE_MODEL")
		} else if model, err := l.open(withEffort(full, effort), spec); err != nil {
			l.fail(at, "%s", strings.TrimPrefix(err.Error(), "models: "))
		} else {
			l.models[key] = model
		}
	}
	if name == "" {
		return l.models[key], &nodes.Price{} // Nobody can tell yet whether it has a price.
	}
	return l.models[key], (*nodes.Price)(spec.Price)
}

// withEffort replaces the effort in a name, so that the setting nearest to its use counts.
func withEffort(name, effort string) string {
	if effort == "" {
		return name
	}
	base, _, _ := strings.Cut(name, ",")
	return base + ", " + effort
}

func (l *loader) open(name string, spec modelSpec) (llms.Model, error) {
	if l.opts.OpenModel != nil {
		if l.offline {
			return standIn{}, nil
		}
		model, err := l.opts.OpenModel(name)
		if model == nil && err == nil {
			err = errors.New("the OpenModel option gave no model for " + name)
		}
		return model, err
	}
	var opts []models.Option
	complete := true
	for _, setting := range []struct {
		key, text string
		option    func(string) models.Option
	}{{"base_url", spec.BaseURL, models.BaseURL}, {"api_key", spec.APIKey, models.Key}} {
		if setting.text != "" {
			value, ok := l.expand(spec.At(setting.key), setting.text)
			if complete = complete && ok; ok {
				opts = append(opts, setting.option(value))
			}
		}
	}
	if spec.Retries != nil {
		opts = append(opts, models.Retries(*spec.Retries))
	}
	if spec.Timeout > 0 {
		opts = append(opts, models.Timeout(spec.Timeout))
	}
	if l.offline || !complete {
		return standIn{}, models.Check(name, opts...)
	}
	return models.Open(name, opts...)
}

func (l *loader) checkModels() {
	for _, spec := range l.spec.Models {
		if spec.APIKey != "" && len(template.Variables(spec.APIKey)) == 0 {
			l.fail(spec.At("api_key"), "a key does not belong in the file; put it in the environment and write ${VARIABLE}")
		}
	}
}

// standIn takes the place of a model that was not opened.
type standIn struct{}

func (standIn) GenerateContent(context.Context, []llms.MessageContent, ...llms.CallOption) (*llms.ContentResponse, error) {
	return nil, errOffline
}

func (standIn) Call(context.Context, string, ...llms.CallOption) (string, error) {
	return "", errOffline
}
