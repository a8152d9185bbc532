// Package release holds the tests that keep a release's promises: the exported
// API, the stored format, the direction of imports and the code in the manual.
package release
