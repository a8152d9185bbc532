#!/bin/sh
# Draws the pictures in docs/examples.md. It needs Graphviz.
set -eu
cd "$(dirname "$0")/.."
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
go build -o "$tmp" ./examples/...

draw() {
	name=$1
	shift
	"$@" >"$tmp/$name.dot"
	dot -Tsvg -o "docs/img/$name.svg" "$tmp/$name.dot"
}
support() { "$tmp/support" -dir "$tmp" -model '' "$@"; }

support -id ticket-1 'return order 1042, refund it, and what is your returns policy?'
draw support support -dot
draw support-run support -dot ticket-1
draw devteam "$tmp/devteam" -dot
draw dashboard "$tmp/dashboard" -dot
"$tmp/dashboard" -out "$tmp" examples/dashboard/sales.csv
cp "$tmp/chart.png" docs/img/dashboard-chart.png
