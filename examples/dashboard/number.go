package main

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	ornament = regexp.MustCompile(`[\p{Sc}%\s'’]|^(?:USD|EUR|GBP|CHF)|(?:USD|EUR|GBP|CHF)$`)
	negative = regexp.MustCompile(`^\((.+)\)$|^(.+)-$`)
	// numberWith holds the spelling of a number for each decimal mark.
	numberWith = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE][-+]?\d+)?$`),
		",": regexp.MustCompile(`^[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?$`),
	}
	blanks = []string{"", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"}
)

// parseNumber reads a cell such as "1.234,50 €" or "(12%)". It gives NaN for anything else.
func parseNumber(cell, decimal string) (float64, bool) {
	cell = strings.ReplaceAll(ornament.ReplaceAllString(cell, ""), "−", "-")
	cell = negative.ReplaceAllString(cell, "-$1$2")
	if numberWith[decimal].MatchString(cell) {
		plain := strings.NewReplacer(decimal, ".", ".", "", ",", "").Replace(cell)
		if v, err := strconv.ParseFloat(plain, 64); err == nil {
			return v, true
		}
	}
	return math.NaN(), false
}

func isNumber(cell string) bool {
	_, point := parseNumber(cell, ".")
	_, comma := parseNumber(cell, ",")
	return point || comma
}

func isBlank(cell string) bool { return slices.Contains(blanks, strings.ToLower(cell)) }

// decimalOf returns the decimal mark that the cells prove, or "" if they prove none or both.
func decimalOf(cells []string) string {
	var point, comma bool
	for _, cell := range cells {
		_, p := parseNumber(cell, ".")
		_, c := parseNumber(cell, ",")
		point, comma = point || p && !c, comma || c && !p
	}
	switch {
	case point == comma:
		return ""
	case point:
		return "."
	}
	return ","
}
