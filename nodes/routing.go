package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/expr"
)

// What can pick a worker.
const byRule, byRouter, byPlan, byModel = "rule", "router", "plan", "model"

// pick is a worker that routing chose.
type pick struct {
	Worker string `json:"worker"`
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

type routing struct {
	rules  []rule
	router graph.Router[Request]
}

type rule struct {
	Rule
	keywords, pattern *regexp.Regexp
	when              *expr.Program[Request]
}

func buildRouting(c checker, config Routing, workers []string) routing {
	checkRouter(c, config.Router, workers)
	r := routing{router: config.Router}
	for i, config := range config.Rules {
		c, built := c.at("Rules", i), rule{Rule: config}
		c.worker("Worker", config.Worker, workers)
		var err error
		if slices.ContainsFunc(config.Keywords, blank) {
			c.add("Keywords", "a keyword is empty")
		} else if len(config.Keywords) > 0 {
			built.keywords, err = regexp.Compile(keywordPattern(config.Keywords))
			c.check("Keywords", err)
		}
		if config.Pattern != "" {
			built.pattern, err = regexp.Compile(config.Pattern)
			c.check("Pattern", err)
		}
		if config.When != "" {
			built.when, err = expr.Compile[Request]("request", config.When)
			c.check("When", err)
		}
		r.rules = append(r.rules, built)
	}
	return r
}

// keywordPattern matches whole words in any script. Go's \b knows only ASCII.
func keywordPattern(keywords []string) string {
	const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`
	const gap = `[^\pL\pN\pM]|[` + unspaced + `]`
	needsGap := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && r != 'ー' && !unicode.In(r,
			unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	}
	patterns := make([]string, len(keywords))
	for i, keyword := range keywords {
		keyword = strings.TrimSpace(keyword)
		patterns[i] = strings.Join(strings.Fields(regexp.QuoteMeta(keyword)), `[\s\pZ]+`)
		if first, _ := utf8.DecodeRuneInString(keyword); needsGap(first) {
			patterns[i] = `(?:^|` + gap + `)` + patterns[i]
		}
		if last, _ := utf8.DecodeLastRuneInString(keyword); needsGap(last) {
			patterns[i] += `(?:$|` + gap + `)`
		}
	}
	return `(?i)` + strings.Join(patterns, "|")
}

func (r rule) isDefault() bool { return len(r.Keywords) == 0 && r.Pattern == "" && r.When == "" }

func (r rule) label() string {
	conditions := slices.DeleteFunc([]string{strings.Join(r.Keywords, ", "), r.Pattern, r.When}, blank)
	return cmp.Or(r.Label, strings.Join(conditions, " or "), "otherwise")
}

func (r rule) matches(ctx context.Context, request Request) (bool, error) {
	switch {
	case r.keywords != nil && r.keywords.MatchString(request.Text), r.pattern != nil && r.pattern.MatchString(request.Text):
		return true, nil
	case r.when != nil:
		return r.when.Eval(ctx, &request)
	}
	return false, nil
}

func (r routing) isSet() bool { return len(r.rules) > 0 || r.router != nil }

// pick returns the workers for a text, or none if everything abstains.
func (r routing) pick(ctx context.Context, text string) ([]pick, error) {
	request, err := newRequest(ctx, text)
	if err != nil {
		return nil, err
	}
	var picks, defaults []pick
	for _, rule := range r.rules {
		matched, err := rule.matches(ctx, request)
		switch p := (pick{rule.Worker, byRule, rule.label()}); {
		case err != nil:
			return nil, fmt.Errorf("nodes: the rule for %s: %w", rule.Worker, err)
		case matched:
			picks = append(picks, p)
		case rule.isDefault():
			defaults = append(defaults, p)
		}
	}
	if len(picks) == 0 && r.router != nil {
		if picks, err = picksOf(r.router.Route(ctx, request)); err != nil {
			return nil, err
		}
	}
	if len(picks) == 0 {
		return defaults, nil
	}
	return picks, nil
}

func picksOf(routes []graph.Route, err error) ([]pick, error) {
	if errors.Is(err, graph.ErrNoRoute) {
		return nil, nil
	}
	picks := make([]pick, len(routes))
	for i, route := range routes {
		picks[i] = pick{route.To, byRouter, route.Reason}
	}
	return picks, err
}
