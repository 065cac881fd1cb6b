// Origin is the server that the proxy is measured against. It listens on
// loopback, prints its http and https URLs on one line, and serves until killed.
//
//	/gibibyte       1 GiB of zeros
//	/crowd?size=N   answers only once N requests are waiting
package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"
)

func main() {
	routes := http.NewServeMux()
	routes.HandleFunc("/gibibyte", gibibyte)
	routes.Handle("/crowd", &crowd{full: make(chan struct{})})
	fmt.Println(httptest.NewServer(routes).URL, httptest.NewTLSServer(routes).URL)
	select {}
}

func gibibyte(w http.ResponseWriter, _ *http.Request) {
	const size = 1 << 30
	w.Header().Set("Content-Length", strconv.Itoa(size))
	block := make([]byte, 1<<20)
	for range size / len(block) {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

type crowd struct {
	lock    sync.Mutex
	waiting int
	full    chan struct{}
}

func (c *crowd) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.FormValue("size"))
	select {
	case <-c.join(size):
	case <-time.After(time.Minute):
		http.Error(w, "the others never came", http.StatusGatewayTimeout)
	}
}

// join returns a channel that is closed once size requests have joined.
func (c *crowd) join(size int) <-chan struct{} {
	c.lock.Lock()
	defer c.lock.Unlock()
	full := c.full
	c.waiting++
	if c.waiting >= size {
		close(full)
		c.waiting, c.full = 0, make(chan struct{})
	}
	return full
}
