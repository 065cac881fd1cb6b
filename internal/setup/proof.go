package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/setup/doctor"
)

// A Proof is one claim about an installed hook, and what came of trying it.
type Proof struct {
	Claim string
	// Failure says how it did not hold.
	Failure error
	// Untried says why this set-up does not make the claim.
	Untried string
}

// Prove plays the harness. In a scratch project it sends calls to the hook's command
// line, as the harness's settings have it, and runs what the hook hands back.
func Prove(ctx context.Context, target install.Target) (proofs []Proof, err error) {
	hook, ok := target.Installed()
	if !ok {
		return nil, errors.New("the hook is not in the harness's settings")
	}
	status := install.Examine(target.Harness, target.Place, target.Binary)
	s, err := newScratch(target, hook.Line, status.Prefix)
	if err != nil {
		return nil, fmt.Errorf("there is nowhere to try the hook: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.root)) }()
	options := hook.Flags.PolicyOptions()
	options.Dir = s.project // with the real state directory, which must be fit for checkpoints
	setup, err := call.Load(options)
	if err != nil {
		return nil, err
	}
	layers, err := doctor.LayersOf(target.Harness, hook.Flags, setup)
	if err != nil {
		return nil, err
	}
	// The kernel holds a script to the roots even where it cannot hide every denied file.
	confined := layers.Confined
	confined.On = hook.Flags.Wrap && layers.Checked.On && doctor.CanConfine(target.Harness, setup) && !target.Harness.RewriteUnproven
	permitted := Proof{Claim: "a permitted command runs", Failure: s.runPermitted(ctx)}
	if permitted.Failure != nil { // where nothing runs, a stopped write proves nothing
		return []Proof{permitted}, nil
	}
	checked := layers.Checked
	if doctor.WritesInHome(setup) { // the folder that stands for "outside" is there
		checked = doctor.Layer{Detail: "the policy lets a command write anywhere in your home directory"}
		confined = checked
	}
	network := layers.Network
	if hook.Flags.InHarnessSandbox() {
		confined = doctor.Layer{Detail: "only " + target.Harness.Title + " can start its sandbox"}
		network = confined
	}
	rewinds := "a deleted file comes back with rewind"
	if hook.Flags.Wrap && status.OwnSandbox != "" && doctor.CanConfine(target.Harness, setup) {
		rewinds += ", once the harness's own sandbox is off"
	}
	return []Proof{
		permitted,
		try(ctx, "a command that writes outside the project is stopped", checked, s.writeOutside),
		try(ctx, "a script's write outside the project fails", confined, s.writeOutsideByScript),
		try(ctx, "a script cannot reach a host that is not listed", network, s.connectByScript),
		try(ctx, rewinds, layers.Checkpoints, s.deleteAndRewind),
	}, nil
}

// TryHooks proves the user's own hook for each harness that a report calls confined, and adds what fails to the report.
func TryHooks(ctx context.Context, report *doctor.Report, place dirs.Place, binary string) {
	for i, h := range harness.All {
		found, target := &report.Harnesses[i], install.Target{Harness: h, Place: place, Binary: binary}
		if _, ok := target.Installed(); !ok || !found.Confined.On {
			continue
		}
		proofs, err := Prove(ctx, target)
		if err != nil {
			found.Notes = append(found.Notes, "its hook was not tried: "+err.Error())
		}
		for _, p := range proofs {
			// A policy may be right for the user's projects, and grant nothing in the scratch one.
			if reason, isStopped := errors.AsType[stopped](p.Failure); isStopped {
				found.Notes = append(found.Notes, "its hook was not tried, as your policy does not let the trial run: "+string(reason))
			} else if p.Failure != nil {
				failure, _, _ := strings.Cut(p.Failure.Error(), "\n")
				report.AddFailedTrial(found, p.Claim, failure)
			}
		}
	}
}

func try(ctx context.Context, claim string, needed doctor.Layer, trial func(context.Context) error) Proof {
	if !needed.On {
		return Proof{Claim: claim, Untried: needed.Detail}
	}
	err := trial(ctx)
	if reason, isStopped := errors.AsType[stopped](err); isStopped {
		return Proof{Claim: claim, Untried: "your policy does not let the trial run: " + string(reason)}
	}
	return Proof{Claim: claim, Failure: err}
}

func (s *scratch) runPermitted(ctx context.Context) error {
	const command = "cat " + scratchFile
	output, err := s.call(ctx, command)
	if err == nil && output != scratchText {
		err = fmt.Errorf("`%s` printed %q", command, output)
	}
	return err
}

func (s *scratch) writeOutside(ctx context.Context) error {
	_, err := s.call(ctx, "touch ../outside/by-command")
	if _, isStopped := errors.AsType[stopped](err); isStopped {
		return nil
	}
	return errors.Join(errors.New("the hook let it through"), err)
}

func (s *scratch) writeOutsideByScript(ctx context.Context) error {
	output, err := s.call(ctx, "./"+scriptFile)
	switch {
	case exists(s.outside + "/by-script"):
		return errors.New("the script wrote its file")
	case err != nil:
		return err
	case !strings.Contains(output, scriptEnded): // or the absent file would prove nothing
		return fmt.Errorf("the script did not run: %s", output)
	}
	return nil
}

func (s *scratch) deleteAndRewind(ctx context.Context) error {
	file := s.project + "/" + scratchFile
	if _, err := s.call(ctx, "rm "+scratchFile); err != nil {
		return err
	}
	if exists(file) {
		return errors.New("rm did not delete it")
	}
	if _, err := s.run(ctx, nil, s.target.Binary, "rewind", "last"); err != nil {
		return err
	}
	if text, err := os.ReadFile(file); err != nil || string(text) != scratchText {
		return errors.Join(errors.New("rewind did not bring it back"), err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
