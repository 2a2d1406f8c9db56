// Package storage is Hudi on disk: properties, the timeline, file slices, Parquet, log blocks and commits.
//
// A table fixes its set of completed instants when it is opened, so it never shows part
// of a commit. It picks one file slice from each file group and decodes that slice's base
// file and log blocks; merging them is the caller's job. A file that a completed commit
// lists, and that is gone or damaged, is an error that names it.
//
// This package serves the driver, and its handle is of use only to the layers above it.
// To follow a read through the code, begin at table.go; for a write, at write.go.
package storage
