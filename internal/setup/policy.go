package setup

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/setup/survey"
)

// Preset is the one that a new user's policy names.
const Preset = "sandboxed"

const policyTemplate = `# What an agent may do in any of your projects. A project's shellguard.toml adds to it.
# "shellguard doctor --verbose" shows the result, and "shellguard allow" grants more.
policy_version = %d

[tools.shell]
preset = %q
# Lists add to the preset's. For example:
#   allowed_paths = ["~/src/shared-lib"]
#   denied_paths = ["**/secrets"]
%s`

// A UserPolicy is the policy for all of the user's projects.
type UserPolicy struct {
	Change install.Change
	// Toolchains are those that were found, and Needs what the new policy grants them.
	Toolchains []string
	Needs      []survey.Need
	// Imports are the permissions that AcceptImport would add.
	Imports []Import
	// Warnings say what could not be found out.
	Warnings []string

	withImports []byte
	inForce     *config.Config
}

// An Import is what one harness's own permissions add to the policy.
type Import struct {
	Harness *harness.Harness
	importer.Result
}

// IsNew reports whether the user has no policy yet.
func (u *UserPolicy) IsNew() bool { return u.Change.Old == nil }

// NamedPreset returns the preset that the policy builds on, or "".
func (u *UserPolicy) NamedPreset() string { return u.inForce.Text(config.Preset) }

// AcceptImport adds the Imports to what will be written.
func (u *UserPolicy) AcceptImport() {
	if u.Imports != nil {
		u.Change.New = u.withImports
	}
}

func planPolicy(ctx context.Context, place dirs.Place) (u UserPolicy, err error) {
	files := slices.DeleteFunc(config.UserFiles(place), func(file string) bool {
		_, err := os.Lstat(file)
		return os.IsNotExist(err)
	})
	switch len(files) {
	case 0:
		err = u.draft(ctx, place)
	case 1:
		u.Change.Path = files[0]
		u.Change.Old, err = config.ReadFile(files[0])
		u.Change.Old = append([]byte{}, u.Change.Old...) // an empty file is a file
		u.Change.New = u.Change.Old
	default:
		err = fmt.Errorf("%s and %s both exist; keep one", files[0], files[1])
	}
	if err == nil {
		u.inForce, err = config.LoadAlone(place, u.Change.Path, u.Change.New)
	}
	if err != nil {
		return u, fmt.Errorf("nothing was changed, as your policy does not load: %w", err)
	}
	return u, nil
}

// draft writes the preset's name, and what it lacks for this user's tools.
func (u *UserPolicy) draft(ctx context.Context, place dirs.Place) error {
	u.Change.Path = config.UserFiles(place)[0]
	granted, err := config.LoadAlone(place, u.Change.Path, policyText(nil))
	if err != nil {
		return err
	}
	registries, err := survey.Registries(ctx, place)
	if err != nil {
		u.Warnings = append(u.Warnings, err.Error()+"\na registry that is not in allowed_domains will be asked about")
	}
	var caches []survey.Need
	u.Toolchains, caches = survey.Installed(place)
	u.Needs = survey.Lacking(granted, slices.Concat(registries, caches))
	for _, need := range u.Needs {
		if granted.IsLocked(need.Key) {
			u.Warnings = append(u.Warnings, fmt.Sprintf("only the administrator can add %s to %s (%s)", need.Value, need.Key.ShortName(), need.Why))
		}
	}
	u.Needs = slices.DeleteFunc(u.Needs, func(need survey.Need) bool { return granted.IsLocked(need.Key) })
	u.Change.New = policyText(u.Needs)
	return nil
}

func policyText(needs []survey.Need) []byte {
	return fmt.Appendf(nil, policyTemplate, config.FormatVersion, Preset, survey.Confine(needs))
}

func (u *UserPolicy) planImport(place dirs.Place, harnesses []*harness.Harness) {
	u.withImports = u.Change.New
	for _, h := range harnesses {
		result, err := importer.Merge(place, h.Permissions, u.Change.Path, u.withImports)
		switch {
		case err != nil:
			u.Warnings = append(u.Warnings, fmt.Sprintf("your permissions for %s cannot be imported: %v", h.Title, err))
		case !bytes.Equal(result.Policy, u.withImports):
			u.Imports, u.withImports = append(u.Imports, Import{h, result}), result.Policy
		}
	}
}
