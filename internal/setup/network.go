package setup

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"
)

// dialScript connects by itself, to a host that the check cannot see.
const dialScript = "#!/usr/bin/env bash\n(exec 3<>/dev/tcp/127.0.0.1/%d) 2>/dev/null\necho " + scriptEnded + "\n"

// connectByScript needs a listener on this machine that the policy closes. It
// names its own as the user's proxy, which is the one local server that every limit on hosts covers.
func (s *scratch) connectByScript(ctx context.Context) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return stopped("there is nowhere to listen: " + err.Error())
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	if err := os.WriteFile(s.project+"/dial.sh", fmt.Appendf(nil, dialScript, address.Port), 0o700); err != nil {
		return err
	}
	trial := *s
	trial.env = append(slices.Clip(s.env), "ALL_PROXY=http://"+address.String())
	output, err := trial.call(ctx, "./dial.sh")
	if err != nil {
		return err
	}
	if !strings.Contains(output, scriptEnded) {
		return fmt.Errorf("the script did not run: %s", output)
	}
	// The script has ended, so any connection of its is waiting already.
	_ = listener.SetDeadline(time.Now().Add(100 * time.Millisecond))
	if connection, err := listener.Accept(); err == nil {
		_ = connection.Close()
		return errors.New("the script reached " + address.String())
	}
	return nil
}
