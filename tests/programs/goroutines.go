// A Go program that hangs. Usage: goroutines WORKERS [spin]. The comments mark the lines where they wait.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
)

var spins int

func receiver(jobs chan int) {
	<-jobs // receiver
}

func sender(results chan int) {
	results <- 1 // sender
}

func locker(lock *sync.Mutex) {
	lock.Lock() // locker
}

func spinner() {
	for { spins++ } 
}

func main() {
	workers, _ := strconv.Atoi(os.Args[1])
	jobs := make(chan int)
	for i := 0; i < workers; i++ {
		go receiver(jobs)
	}
	var lock sync.Mutex
	lock.Lock()
	go sender(make(chan int))
	go locker(&lock)
	go func() {}()
	if len(os.Args) > 2 {
		go spinner()
	}
	time.Sleep(100 * time.Millisecond)
	fmt.Println("started")
	time.Sleep(time.Hour) // main
}
