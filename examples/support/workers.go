package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

var approveRefund = graph.NewQuestion[order, nodes.Approval]("approve-refund")

func (s *shop) orders(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
	return s.eachOrder(ctx, func(_ message, o order) (string, error) {
		status := fmt.Sprintf("Order %d (%s) was %s %d days ago.", o.Number, o.Item, o.Status, o.DaysAgo)
		switch {
		case o.Status != "delivered":
			return status + " It can be returned once it has arrived.", nil
		case o.DaysAgo > s.ReturnDays:
			return fmt.Sprintf("%s The %d days for a return are over.", status, s.ReturnDays), nil
		}
		return fmt.Sprintf("%s To return it, mark the parcel R-%d (days left: %d).", status, o.Number, s.ReturnDays-o.DaysAgo), nil
	})
}

func (s *shop) billing(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
	return s.eachOrder(ctx, func(m message, o order) (string, error) {
		// The look-up is an effect: after a crash, the worker must not take its own refund for an earlier one.
		refunded, err := graph.Do(ctx, fmt.Sprint("look up ", o.Number), func(context.Context) (bool, error) {
			return s.ledger.has(o.Number), nil
		})
		switch {
		case err != nil:
			return "", err
		case refunded:
			return alreadyRefunded(o), nil
		case m.Money && !slices.Contains(m.Refunds, o.Number):
			return fmt.Sprintf("Order %d cost %s, and has not been refunded.", o.Number, o.Cents), nil
		}
		// The customer asks for a refund, or a model or a person has read the message that way.
		return s.refund(ctx, o)
	})
}

func (s *shop) refund(ctx context.Context, o order) (string, error) {
	answer, err := approveRefund.Ask(ctx, o) // Pauses the run the first time.
	if err != nil {
		return "", err
	}
	if !answer.Approve {
		return fmt.Sprintf("We cannot refund order %d: %s", o.Number, cmp.Or(answer.Reason, "it was not approved.")), nil
	}
	return graph.Do(ctx, fmt.Sprint("refund ", o.Number), func(ctx context.Context) (string, error) {
		err := s.ledger.add(entry{Order: o.Number, Customer: o.Customer, Cents: o.Cents, Key: graph.IdempotencyKey(ctx)})
		if errors.Is(err, errRefunded) {
			return alreadyRefunded(o), nil
		}
		return fmt.Sprintf("We have refunded %s for order %d.", o.Cents, o.Number), err
	})
}

func alreadyRefunded(o order) string { return fmt.Sprintf("Order %d was already refunded.", o.Number) }

// eachOrder reports a line for each order that the message names. It goes on
// after an error, so that all of a message's refunds wait for approval together.
func (s *shop) eachOrder(ctx context.Context, work func(message, order) (string, error)) (nodes.Report, error) {
	m, err := theMessage.Get(ctx)
	if len(m.Orders) == 0 {
		return nodes.Report{Output: "Please write again with your order number, such as 1042."}, err
	}
	var lines []string
	for _, number := range m.Orders {
		line, failure := fmt.Sprintf("We have no order %d.", number), error(nil)
		if o, ok := s.order(number); ok {
			line, failure = work(m, o)
		}
		lines, err = append(lines, line), errors.Join(err, failure)
	}
	return nodes.Report{Output: strings.Join(lines, "\n")}, err
}

// policy quotes the topics that the question touches, or all of them if it touches none.
func (s *shop) policy(_ context.Context, b nodes.Brief) (nodes.Report, error) {
	var all, touched []string
	for _, t := range s.Topics {
		line := t.Name + ": " + strings.ReplaceAll(t.Text, "{return_days}", strconv.Itoa(s.ReturnDays))
		all = append(all, line)
		if slices.ContainsFunc(t.Words, func(word string) bool { return strings.Contains(strings.ToLower(b.Goal), word) }) {
			touched = append(touched, line)
		}
	}
	return nodes.Report{Output: cmp.Or(strings.Join(touched, "\n"), strings.Join(all, "\n"))}, nil
}
