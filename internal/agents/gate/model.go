package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// Ask runs a model's command with the prompt on its stdin, and returns its
// stdout. The command is the operator's own: no shell reads it, and no policy.
func Ask(ctx context.Context, command []string, prompt string, stderr io.Writer) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	answer := &answerBuffer{stop: stop}
	model := exec.CommandContext(ctx, command[0], command[1:]...)
	model.Stdin, model.Stdout, model.Stderr = strings.NewReader(prompt), answer, stderr
	model.WaitDelay = time.Second // for a child that outlives it and holds its stdout
	if err := model.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) || ctx.Err() != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("the model command %s failed: %w", command[0], err)
	}
	return answer.content, nil
}

// An answerBuffer stops a model that writes past the size limit.
type answerBuffer struct {
	content []byte
	stop    context.CancelCauseFunc
}

func (b *answerBuffer) Write(more []byte) (int, error) {
	if len(b.content)+len(more) > maxBytes {
		err := errors.New("its answer is larger than the limit of 4 MiB")
		b.stop(err)
		return 0, err
	}
	b.content = append(b.content, more...)
	return len(more), nil
}
