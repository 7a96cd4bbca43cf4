//go:build race

package render

// raceFactor makes room for the race detector's shadow of the heap.
const raceFactor = 4
