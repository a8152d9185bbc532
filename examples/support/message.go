package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// message is what the rules and workers need to know of a customer's words.
type message struct {
	// Orders holds every order named, and Refunds those that a refund is asked for.
	Orders  []int `json:"orders"`
	Refunds []int `json:"refunds"`
	// Money and Parcel say what it is about. Both are false if it names no order.
	Money  bool `json:"money"`
	Parcel bool `json:"parcel"`
}

var (
	orderNumber = regexp.MustCompile(`(?:^|[\s#(:,]|order|no\.)(\d{4,9})\b`)
	listGap     = regexp.MustCompile(`(\d{4})(?:\s*(?:,|&|\band\b))+\s*(?:order )?#?(\d)`)
	clauseEnd   = regexp.MustCompile(`[,;?!]|\.\s|\b(?:and|but|so|then)\b`)

	aboutMoney  = regexp.MustCompile(`refund|reimburs|money back|\b(?:charged?|paid|pay|payment|cost|price|invoice)\b`)
	aboutParcel = regexp.MustCompile(`\b(?:where|status|track|return|arriv|deliver|ship|sen[dt]\b.*\bback)`)
	asksRefund  = regexp.MustCompile(`refund|reimburs|money back`)
	// These speak of a refund without asking for one.
	notAsking = regexp.MustCompile(`\b(?:don['’]?t|do not|no|without)(?: (?:want|need|to|for|an?|any|my|the))* (?:refund|reimburs|money back)` +
		`|refunds? (?:polic|status)|policy \w+ refund|\b(?:where|when|status)\b.*\b(?:my|the) refund\b|^\s*(?:was|has|have|is)\b.*refunded`)
)

func readMessage(text string) message {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	m := message{Orders: orderNumbers(text)}
	if len(m.Orders) == 0 {
		return m
	}
	m.Money, m.Parcel = aboutMoney.MatchString(text), aboutParcel.MatchString(text)

	// Twice, because matches in "1001, 1002 and 1003" overlap.
	text = listGap.ReplaceAllString(listGap.ReplaceAllString(text, "$1 $2"), "$1 $2")
	// A clause that names no order, such as "refund it", means the last one named.
	meant := m.Orders[:1]
	for _, clause := range clauseEnd.Split(text, -1) {
		if named := orderNumbers(clause); len(named) > 0 {
			meant = named
		}
		if asksRefund.MatchString(clause) && !notAsking.MatchString(clause) {
			m.Refunds = append(m.Refunds, meant...)
		}
	}
	slices.Sort(m.Refunds)
	m.Refunds = slices.Compact(m.Refunds)
	return m
}

func orderNumbers(text string) []int {
	var numbers []int
	for _, match := range orderNumber.FindAllStringSubmatch(text, -1) {
		if n, err := strconv.Atoi(match[1]); err == nil && !slices.Contains(numbers, n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
