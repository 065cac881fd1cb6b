package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/shellguard/shellguard/internal/base/jsonscan"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// maxLine leaves room for a command of the largest size with every byte escaped.
const maxLine = 6*parser.MaxBytes + 1<<20

type batchAnswer struct {
	ID json.RawMessage `json:"id"`
	policy.Verdict
}

// batch answers each line of in, with base for what a line leaves out.
func batch(base call.Call, in io.Reader, out io.Writer) error {
	// The live heap is tiny, so by default the collector would run every few hundred commands.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(128 << 20)
	lines, answers := bufio.NewReaderSize(in, 64<<10), bufio.NewWriterSize(out, 64<<10)
	var line []byte
	for skipping := false; ; {
		// The caller may be waiting for an answer unless a whole request is already here.
		if waiting, _ := lines.Peek(lines.Buffered()); bytes.IndexByte(waiting, '\n') < 0 {
			if err := answers.Flush(); err != nil {
				return err
			}
		}
		chunk, err := lines.ReadSlice('\n')
		partial := errors.Is(err, bufio.ErrBufferFull)
		if !skipping {
			line = append(line, chunk...)
		}
		if len(line) > maxLine || !partial && len(line) > 0 {
			if err := printJSON(answers, answer(base, line)); err != nil {
				return err
			}
			line, skipping = line[:0], true
		}
		if skipping = skipping && partial; errors.Is(err, io.EOF) {
			return answers.Flush()
		} else if err != nil && !partial {
			return errors.Join(err, answers.Flush())
		}
	}
}

func answer(one call.Call, line []byte) batchAnswer {
	if len(line) > maxLine {
		return batchAnswer{Verdict: policy.Refusal(policy.LimitExceeded, "the line is longer than the limit of 25 MiB", "Split it into smaller commands.")}
	}
	id, err := readRequest(bytes.TrimPrefix(line, []byte("\uFEFF")), &one.Request)
	if err != nil {
		return batchAnswer{id, policy.Refusal(policy.BadRequest, "the line is not a request: "+err.Error(),
			`Send one JSON object a line: {"id": "1", "command": "ls", "cwd": "src", "env": {"NAME": "value"}}.`)}
	}
	verdict, err := one.Decide()
	if err != nil {
		verdict = policy.Refusal(policy.InternalError, err.Error(), "Tell the user.")
	}
	return batchAnswer{id, verdict}
}

// readRequest is strict about keys: with "Command" or "cdw" let through, the
// caller would run something other than what was judged.
func readRequest(line []byte, r *policy.Request) (id json.RawMessage, err error) {
	if line = bytes.TrimSpace(line); !json.Valid(line) || line[0] != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	parts, err := jsonscan.Split(line)
	var keys []string
	for pair := range slices.Chunk(parts, 2) {
		key, value := jsonscan.Unquote(pair[0]), pair[1]
		if slices.Contains(keys, key) {
			err = fmt.Errorf("it has the key %q twice", key)
		} else if keys = append(keys, key); key == "id" {
			id = value
		} else {
			err = cmp.Or(err, readField(key, value, r))
		}
	}
	if err == nil && !slices.Contains(keys, "command") {
		err = errors.New(`it has no "command"`)
	}
	return id, err
}

func readField(key string, value []byte, r *policy.Request) error {
	var env map[string]string
	switch isText := value[0] == '"'; {
	case key != "command" && key != "cwd" && key != "env":
		return fmt.Errorf("unknown key %q", key)
	case string(value) == "null":
	case key == "command" && isText:
		r.Command = jsonscan.Unquote(value)
	case key == "cwd" && isText:
		r.Dir = jsonscan.Unquote(value)
	case key == "env" && json.Unmarshal(value, &env) == nil:
		r.Env = maps.Clone(r.Env)
		maps.Copy(r.Env, env)
	default:
		return fmt.Errorf("%q has the wrong type", key)
	}
	return nil
}
