// Package clients tests, under the build tag clients, that real MySQL clients work against the server.
package clients
