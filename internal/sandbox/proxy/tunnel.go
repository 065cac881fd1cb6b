package proxy

import (
	"io"
	"net/http"
	"sync"
)

// tunnel answers a CONNECT, and relays both ways until both have ended.
func tunnel(w http.ResponseWriter, server *peer) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // to return would answer 200
	}
	defer conn.Close()
	client := &peer{Conn: conn, in: buffered}
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	var upload sync.WaitGroup
	upload.Go(func() { relay(server, client) })
	relay(client, server)
	upload.Wait()
}

// relay copies one direction, and ends it as the sender did: in order, or with a reset.
// If it is the receiver that has gone, what it sent still passes in the other direction.
func relay(to, from *peer) {
	_, err := io.Copy(to, from)
	switch {
	case err == nil:
		_ = to.CloseWrite()
	case from.isBroken.Load():
		reset(to.Conn)
	}
}
