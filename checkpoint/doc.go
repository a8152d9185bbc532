// Package checkpoint stores runs, so that they outlive their process.
//
// A program opens a store and hands it to the graphs it compiles:
//
//	store, err := checkpoint.Open("runs.db")
//	if err != nil {
//		return err
//	}
//	defer store.Close()
//	g, err := builder.Compile(graph.Config{Store: store})
//
// [Open] gives a [Bolt], which is one file held by one process, and [NewMemory]
// a store that keeps nothing on disk. Package postgres has a store that many
// machines share. Only the author of another store needs the methods of
// [Store]; package storetest checks them.
package checkpoint
