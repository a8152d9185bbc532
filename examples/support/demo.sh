#!/bin/sh
# Runs the support desk: a request, the pause, and a second process that approves it.
set -eu
cd "$(dirname "$0")/../.."

dir=.support-demo
rm -rf "$dir"
mkdir "$dir"
echo '*' >"$dir/.gitignore"

echo 'Building the desk (the first build downloads its modules)...'
desk="$dir/support$(go env GOEXE)"
go build -o "$desk" ./examples/support
support() { "$desk" -dir "$dir" -model '' "$@"; }

message='return order 1042, refund it, and what is your returns policy?'
printf '\n1. A customer writes. Three workers start, and billing asks for approval.\n\n'
printf '$ support -id ticket-1 "%s"\n' "$message"
support -id ticket-1 "$message"
support -dot ticket-1 >"$dir/paused.dot"

printf '\n2. That process has ended. A second one approves, and finishes the run.\n\n'
echo '$ support -approve ticket-1'
support -approve ticket-1

printf '\n3. The ledger, %s, holds the refund once.\n\n' "$dir/ledger.jsonl"
cat "$dir/ledger.jsonl"

support -dot >"$dir/graph.dot"
support -dot ticket-1 >"$dir/done.dot"
cat <<END

4. The DOT is in $dir: graph.dot is the desk, and paused.dot and done.dot are this run.
   To draw one with Graphviz: dot -Tsvg -O $dir/paused.dot

Try your own message: go run ./examples/support "where is order 1001?"
END
