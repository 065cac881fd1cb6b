//go:build urfave_cli_no_docs

package manual

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"
)

// Page fails, as the build tag leaves out the library's generator.
func Page(io.Writer, *cli.App) error {
	return errors.New("this build cannot print its man page; it was installed in share/man")
}
