package resolver

import (
	"encoding/binary"
	"io"
	"math"
	"net"
	"sync"
)

// Serve answers queries over TCP, until the listener fails.
func (r *Resolver) Serve(l net.Listener) error {
	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		go r.serve(stream{conn}, math.MaxUint16)
	}
}

// ServePackets answers queries on a connection that keeps messages apart, and closes it when the client has.
func (r *Resolver) ServePackets(conn net.Conn) {
	const largestDatagram = 512 // that every client takes
	r.serve(conn, largestDatagram)
}

// serve takes each read for one query. It answers several at once, as clients ask for IPv4 and IPv6 together.
func (r *Resolver) serve(conn io.ReadWriteCloser, limit int) {
	const longestQuery, mostAtOnce = 1500, 64
	defer conn.Close()
	var answering sync.WaitGroup
	defer answering.Wait()
	slots := make(chan struct{}, mostAtOnce)
	for {
		query := make([]byte, longestQuery)
		n, err := conn.Read(query)
		if err != nil {
			return
		}
		slots <- struct{}{}
		answering.Go(func() {
			if reply := r.answer(query[:n], limit); reply != nil {
				_, _ = conn.Write(reply) // the client may have left
			}
			<-slots
		})
	}
}

// A stream reads and writes whole messages, each with its length in front.
type stream struct{ io.ReadWriteCloser }

func (s stream) Read(message []byte) (int, error) {
	var size uint16
	if err := binary.Read(s.ReadWriteCloser, binary.BigEndian, &size); err != nil {
		return 0, err
	}
	if int(size) > len(message) {
		return 0, io.ErrShortBuffer
	}
	return io.ReadFull(s.ReadWriteCloser, message[:size])
}

func (s stream) Write(message []byte) (int, error) {
	size := binary.BigEndian.AppendUint16(nil, uint16(len(message)))
	return s.ReadWriteCloser.Write(append(size, message...))
}
