// Package exchange declares how rows come from, and go to, what is no Hudi table: files in other formats, and a program's own batches.
package exchange

// Files reads and writes files by their paths, of which a relative one starts at the working directory.
type Files interface{}
