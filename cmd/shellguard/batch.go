package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// maxLine leaves room for a command of the largest size with every byte escaped.
const maxLine = 6*parser.MaxBytes + 1<<20

type batchAnswer struct {
	ID jsontext.Value `json:"id"`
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
	id, err := readRequest(line, &one.Request)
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
func readRequest(line []byte, r *policy.Request) (id jsontext.Value, err error) {
	if line, err = files.DecodeText(line); err != nil {
		return nil, err
	}
	fields, err := jsonobject.Parse(line)
	if err != nil {
		return idOfRefused(line), err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		err = cmp.Or(err, readField(fields, key, r))
	}
	if err == nil && fields["command"] == nil {
		err = errors.New(`it has no "command"`)
	}
	return fields["id"], err
}

// idOfRefused returns the id of a line that is JSON but repeats a key, and nil for any other refused line.
func idOfRefused(line []byte) jsontext.Value {
	var fields jsonobject.Object
	if json.Unmarshal(line, &fields, jsontext.AllowDuplicateNames(true)) != nil {
		return nil
	}
	return fields["id"]
}

func readField(fields jsonobject.Object, key string, r *policy.Request) (err error) {
	switch key {
	case "id":
	case "command":
		err = fields.Text(key, &r.Command)
	case "cwd":
		err = fields.Text(key, &r.Dir)
	case "env":
		var env map[string]string
		err = jsonobject.Unmarshal(fields[key], &env)
		r.Env = maps.Clone(r.Env)
		maps.Copy(r.Env, env)
	default:
		return fmt.Errorf("unknown key %q", key)
	}
	if err != nil {
		return fmt.Errorf("%q has the wrong type", key)
	}
	return nil
}
