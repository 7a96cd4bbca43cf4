package gocode

import "sync"

// ReadAhead starts to load and check a program, so that the caller can wait for renders meanwhile.
// Nothing may use c until wait has returned, for which Of waits too. So the result does not depend on timing.
func (c *Code) ReadAhead(program string) (wait func()) {
	if c.folders[program] != nil {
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
