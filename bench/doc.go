// Package bench measures writing, each figure as a ratio to a peer in the same run.
// docs/performance.md has the commands and the results.
package bench
