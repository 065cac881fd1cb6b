package proxy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"

	"github.com/shellguard/shellguard/internal/base/hosts"
)

// The numbers of SOCKS5 (RFC 1928) and of its password login (RFC 1929).
const (
	socksVersion      = 5
	socksLoginVersion = 1
	socksCommand      = 1 // CONNECT
	socksSuccess      = 0

	socksNoLogin  = 0
	socksPassword = 2

	socksIPv4 = 1
	socksName = 3
	socksIPv6 = 4
)

func socksConnect(server peer, t hosts.Target, user *url.Userinfo) error {
	if err := socksGreet(server, user); err != nil {
		return err
	}
	message := slices.Concat([]byte{socksVersion, socksCommand, 0}, socksAddress(t))
	// The fifth byte is the first of the address that the proxy bound, or its length.
	reply, err := exchange(server, message, 5)
	if err != nil {
		return err
	}
	if reply[1] != socksSuccess {
		return fmt.Errorf("it answered with SOCKS error %d", reply[1])
	}
	const portSize = 2
	switch reply[3] {
	case socksIPv4:
		_, err = server.in.Discard(4 - 1 + portSize)
	case socksIPv6:
		_, err = server.in.Discard(16 - 1 + portSize)
	case socksName:
		_, err = server.in.Discard(int(reply[4]) + portSize)
	default:
		err = errors.New("its answer is not SOCKS5")
	}
	return err
}

func socksGreet(server peer, user *url.Userinfo) error {
	methods := []byte{socksNoLogin}
	if user != nil {
		methods = append(methods, socksPassword)
	}
	reply, err := exchange(server, slices.Concat([]byte{socksVersion}, counted(string(methods))), 2)
	switch {
	case err != nil:
		return err
	case reply[0] != socksVersion:
		return errors.New("its answer is not SOCKS5")
	case !slices.Contains(methods, reply[1]):
		return errors.New("it wants a login that the URL does not give")
	case reply[1] == socksPassword:
		return socksLogin(server, user)
	}
	return nil
}

func socksLogin(server peer, user *url.Userinfo) error {
	password, _ := user.Password()
	if max(len(user.Username()), len(password)) > math.MaxUint8 {
		return errors.New("the name or the password is too long for SOCKS5")
	}
	message := slices.Concat([]byte{socksLoginVersion}, counted(user.Username()), counted(password))
	reply, err := exchange(server, message, 2)
	if err == nil && reply[1] != socksSuccess {
		return errors.New("it refused the name and password")
	}
	return err
}

func socksAddress(t hosts.Target) []byte {
	var host []byte
	switch addr, isAddress := t.Addr(); {
	case !isAddress:
		host = append([]byte{socksName}, counted(t.Host)...)
	case addr.Is4():
		host = append([]byte{socksIPv4}, addr.AsSlice()...)
	default:
		host = append([]byte{socksIPv6}, addr.AsSlice()...)
	}
	return binary.BigEndian.AppendUint16(host, uint16(t.Port))
}

// counted puts a text's length before it.
func counted(text string) []byte { return append([]byte{byte(len(text))}, text...) }

func exchange(server peer, message []byte, replySize int) ([]byte, error) {
	if _, err := server.conn.Write(message); err != nil {
		return nil, err
	}
	reply := make([]byte, replySize)
	_, err := io.ReadFull(server.in, reply)
	return reply, err
}
