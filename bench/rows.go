package main

// The entries that targets refer to.
const (
	reeve           = "reeve"
	reeveCEL        = "reeve, CEL"
	floorBolt       = "floor, bbolt"
	floorGoroutines = "floor, goroutines"
	eino            = "eino"
	dbosSynced      = "DBOS, synced"
	langGraphSynced = "LangGraph, synced"

	dbosShipped      = "DBOS, as shipped"
	langGraphShipped = "LangGraph, as shipped"
)

// storage says how an engine keeps its runs.
type storage string

const (
	noStore   storage = "none"
	asShipped storage = "shipped" // both SQLite peers skip the sync
	synced    storage = "synced"  // each step is on disk before the next begins
)

func allRows(size scale) []row {
	return append([]row{unstoredLoopRow(size), syncedLoopRow(size), manyRunsRow(size), appendRow(size),
		unstoredFanOutRow(size), syncedFanOutRow(size), clusterRow(size)}, scalingRows(size)...)
}

// unstoredLoopRow gives LangGraph fewer runs of the same length, so that a sample takes seconds.
func unstoredLoopRow(size scale) row {
	work := loop{Runs: size.of(300), Steps: size.steps(1000)}
	few := loop{Runs: size.of(3), Steps: work.Steps}
	return row{
		name: "W1", title: "Supervisor loop, no store", everyRound: true,
		metrics: []metric{stepTime, stepAllocs},
		entries: []*entry{
			{name: reeve, measure: reeveUnstoredLoop(work, goRouter)},
			{name: reeveCEL, measure: reeveUnstoredLoop(work, celRouter)},
			{name: eino, measure: einoUnstoredLoop(work)},
			{name: "LangGraph", measure: langGraphJob{Loop: &few, Storage: noStore}.measure},
		},
		targets: []target{{reeve, stepRate, atLeast, 10, eino}, {reeveCEL, stepRate, atLeast, 4, eino}},
	}
}

func storedLoopEntries(work loop) []*entry {
	return []*entry{
		{name: reeve, measure: reeveStoredLoop(work)},
		{name: floorBolt, measure: boltFloor(work)},
		{name: eino, measure: einoStoredLoop(work)},
		{name: dbosSynced, measure: dbosLoop(work, synced)},
		{name: dbosShipped, measure: dbosLoop(work, asShipped)},
		{name: langGraphSynced, measure: langGraphJob{Loop: &work, Storage: synced}.measure},
		{name: langGraphShipped, measure: langGraphJob{Loop: &work, Storage: asShipped}.measure},
	}
}

func syncedLoopRow(size scale) row {
	return row{
		name: "W2", title: "The same, synced every step",
		metrics: []metric{stepRate},
		entries: storedLoopEntries(loop{Runs: 1, Steps: size.steps(1000)}),
		targets: []target{
			{reeve, stepRate, atLeast, 0.8, floorBolt},
			{reeve, stepRate, atLeast, 1, eino},
			{reeve, stepRate, atLeast, 1, dbosSynced},
			{reeve, stepRate, atLeast, 1, langGraphSynced},
		},
	}
}

func manyRuns(size scale) loop { return loop{Runs: 64, Steps: size.steps(200), Together: true} }

func manyRunsRow(size scale) row {
	return row{
		name: "W3", title: "64 such runs at once",
		metrics: []metric{stepRate},
		entries: storedLoopEntries(manyRuns(size)),
		targets: []target{{reeve, stepRate, atLeast, 0.5, floorBolt}, {reeve, stepRate, atLeast, 15, dbosSynced}},
	}
}

func appending(steps int) loop { return loop{Runs: 1, Steps: steps, MessageSize: 1024} }

func appendRow(size scale) row {
	work := appending(size.steps(1000))
	return row{
		name: "W4", title: number(float64(work.Steps)) + " steps that append 1 KiB",
		metrics: []metric{elapsed, diskUsed, allocated},
		entries: append(storedLoopEntries(work),
			&entry{name: "LangGraph, delta, synced", measure: langGraphJob{Loop: &work, Storage: synced, Delta: true}.measure},
			&entry{name: "LangGraph, delta, as shipped", measure: langGraphJob{Loop: &work, Storage: asShipped, Delta: true}.measure}),
		targets: []target{{reeve, elapsed, atMost, 1.75, floorBolt}, {reeve, diskUsed, atMost, 6, ""}},
	}
}

// fanOuts gives LangGraph a tenth of the tasks. Its time grows faster than their
// number, so that favours its rate and keeps the benchmark short.
func fanOuts(size scale) (work, few fanOut) {
	return fanOut(size.of(10_000)), fanOut(size.of(1000))
}

const aTenth = ", a tenth of the tasks"

func unstoredFanOutRow(size scale) row {
	work, few := fanOuts(size)
	return row{
		name: "W5a", title: number(float64(work)) + " sent tasks, no store",
		metrics: []metric{elapsed, taskRate},
		entries: []*entry{
			{name: reeve, measure: reeveUnstoredFanOut(work)},
			{name: floorGoroutines, measure: goroutineFloor(work)},
			{name: eino, measure: einoFanOut(work)},
			{name: "LangGraph" + aTenth, measure: langGraphJob{Tasks: few, Storage: noStore}.measure},
		},
		targets: []target{{reeve, elapsed, atMost, 7, floorGoroutines}},
	}
}

// syncedFanOutRow has no eino, which cannot store one task's result while others run.
func syncedFanOutRow(size scale) row {
	work, few := fanOuts(size)
	return row{
		name: "W5b", title: "The same, synced",
		metrics: []metric{elapsed, taskRate},
		entries: []*entry{
			{name: reeve, measure: reeveStoredFanOut(work)},
			{name: dbosSynced, measure: dbosFanOut(work, synced)},
			{name: dbosShipped, measure: dbosFanOut(work, asShipped)},
			{name: langGraphSynced + aTenth, measure: langGraphJob{Tasks: few, Storage: synced}.measure},
			{name: langGraphShipped + aTenth, measure: langGraphJob{Tasks: few, Storage: asShipped}.measure},
		},
		targets: []target{{reeve, taskRate, atLeast, 15, dbosSynced}},
	}
}
