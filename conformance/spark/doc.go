// Package spark tests, under the build tag spark, that hudisql and Apache Spark read and write each other's tables.
package spark
