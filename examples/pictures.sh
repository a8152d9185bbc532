#!/bin/sh
# Draws the pictures in docs/examples.md and examples/research/README.md. It needs Graphviz.
set -eu
cd "$(dirname "$0")/.."
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
go build -o "$tmp" ./examples/... ./cmd/reeve

draw() {
	picture=$1
	shift
	"$@" >"$tmp/graph.dot"
	dot -Tsvg -o "$picture" "$tmp/graph.dot"
}
support() { "$tmp/support" -dir "$tmp" -model '' "$@"; }

support -id ticket-1 'return order 1042, refund it, and what is your returns policy?'
draw docs/img/support.svg support -dot
draw docs/img/support-run.svg support -dot ticket-1
draw docs/img/devteam.svg "$tmp/devteam" -dot
draw docs/img/dashboard.svg "$tmp/dashboard" -dot
draw examples/research/team.svg "$tmp/reeve" dot examples/research/team.yaml
"$tmp/dashboard" -out "$tmp" examples/dashboard/sales.csv
cp "$tmp/chart.png" docs/img/dashboard-chart.png
