// Package bench measures hudisql, each figure as a ratio to a peer in the same run.
//
// The script run prints the main tables of docs/performance.md. The benchmarks here measure
// writing, changes and cancellation, and that page has their commands.
package bench
