package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

var (
	//go:embed shop/orders.json
	ordersFile []byte
	//go:embed shop/policies.json
	policiesFile []byte
)

// shop is what the workers work on.
type shop struct {
	Orders     []order `json:"-"`
	ReturnDays int     `json:"return_days"`
	Topics     []topic `json:"topics"`
	ledger     *ledger
}

type order struct {
	Number   int    `json:"number"`
	Customer int    `json:"customer"`
	Item     string `json:"item"`
	Cents    cents  `json:"cents"`
	// Status is "placed", "shipped" or "delivered", and DaysAgo says since when.
	Status  string `json:"status"`
	DaysAgo int    `json:"days_ago"`
}

type topic struct {
	Name  string   `json:"name"`
	Words []string `json:"words"`
	Text  string   `json:"text"`
}

type cents int

func (c cents) String() string { return fmt.Sprintf("$%d.%02d", c/100, c%100) }

func newShop(l *ledger) (*shop, error) {
	s := &shop{ledger: l}
	return s, errors.Join(json.Unmarshal(ordersFile, &s.Orders), json.Unmarshal(policiesFile, s))
}

func (s *shop) order(number int) (order, bool) {
	i := slices.IndexFunc(s.Orders, func(o order) bool { return o.Number == number })
	if i < 0 {
		return order{}, false
	}
	return s.Orders[i], true
}
