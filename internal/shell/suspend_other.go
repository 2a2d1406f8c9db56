//go:build !unix

package shell

func suspend() {}
