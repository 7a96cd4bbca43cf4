package gocode

import "sync"

// ReadAhead starts to load and check a program, so that the caller can wait for renders meanwhile.
// Nothing may use c until wait has returned, for which Of waits too: whoever keeps c calls Of again
// before each use. Once any package is loaded it does nothing, since others may hold values of it.
func (c *Code) ReadAhead(program string) (wait func()) {
	if len(c.folders) > 0 {
		return func() {}
	}
	read := sync.OnceFunc(func() { c.Program(program) })
	go func() {
		defer func() { _ = recover() }() // whoever waits gets the same panic
		read()
	}()
	c.awaitReading = read
	return read
}
