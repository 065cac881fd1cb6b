package toolchains

import (
	"slices"
	"strings"
)

var python = Ecosystem{
	Name: "python",
	Tools: []Tool{
		{Files: "noxfile.py", Programs: "nox"},
		{Files: "tox.ini", Programs: "tox"},
		{Files: "tasks.py:invoke", Programs: "invoke inv"},
		{Files: "dodo.py", Programs: "doit"},
		{Files: "pyproject.toml:[tool.poe", Programs: "poe"},
		{Files: ".pre-commit-config.yaml", Pinned: "pre-commit", Programs: "pre-commit"},
		{Files: ".python-version", Programs: "pyenv", Readable: ".pyenv"},
		{Files: "pyproject.toml setup.py requirements*.txt", Pinned: "python", Programs: "python python3 pip"},
		{Files: "uv.lock", Pinned: "uv", Programs: "uv uvx"},
		{Files: "poetry.lock", Pinned: "poetry", Programs: "poetry"},
		{Files: "Pipfile", Programs: "pipenv", Writable: ".cache/pipenv"},
		{Files: "pdm.lock", Pinned: "pdm", Programs: "pdm", Writable: ".cache/pdm"},
		{Files: "hatch.toml pyproject.toml:[tool.hatch.envs", Programs: "hatch"},
		{Files: "pixi.toml pixi.lock", Programs: "pixi"},
		{Files: "environment.yml environment.yaml", Programs: "conda mamba micromamba"},
	},
	Readable: []string{
		"/.pyenv", "/.python-version", "/.config/pip", "/.config/uv", "/.config/pypoetry/config.toml",
		"/.local/share/uv/tools", "/.local/share/pipx/venvs", "/.local/share/pipx/shared",
	},
	Logins: []string{"/.config/pip/pip.conf", "/.pip/pip.conf", "/.config/uv/uv.toml", "/.config/pypoetry/config.toml", "/.config/pypoetry/auth.toml", "/.condarc"},
	Sources: []string{
		"/.local/lib", "/.pyenv/versions", "/.local/share/uv/python",
		"/.virtualenvs", "/.local/share/virtualenvs", "/.cache/pypoetry/virtualenvs",
	},
	Redirects: []Redirect{
		{Usual: "/.cache/pip", Own: "pip", Env: []string{"PIP_CACHE_DIR=$OWN"}},
		{Usual: "/.cache/uv", Own: "uv/cache", Env: []string{"UV_CACHE_DIR=$OWN"}}, // uvx runs programs from it
		{Usual: "/.local/share/uv/tools", Own: "uv/tools", Env: []string{"UV_TOOL_DIR=$OWN"}},
		{
			Usual: "/.local/share/uv/python", Own: "uv/python", Env: []string{"UV_PYTHON_INSTALL_DIR=$OWN"},
			Lent: []string{"*py*"},
		},
		{
			Usual: "/.local/bin", Own: "bin",
			Env: []string{"UV_TOOL_BIN_DIR=$OWN", "UV_PYTHON_BIN_DIR=$OWN", "PIPX_BIN_DIR=$OWN"},
		},
		{Usual: "/.local/share/pipx", Own: "pipx", Env: []string{"PIPX_HOME=$OWN", "PIPX_MAN_DIR=$OWN/man"}},
		{
			Usual: "/.cache/pre-commit", Own: "pre-commit", Env: []string{"PRE_COMMIT_HOME=$OWN"},
			Lent: []string{"repo*"}, Copied: []string{"db.db"},
		},
		{
			Usual: "/.cache/pypoetry/virtualenvs", Own: "poetry/envs", Env: []string{"POETRY_VIRTUALENVS_PATH=$OWN"},
			Lent: []string{"*-py*"},
		},
		{
			Usual: "/.config/pypoetry", Own: "poetry/config", Env: []string{"POETRY_CONFIG_DIR=$OWN"},
			Shared: []string{"config.toml", "auth.toml"},
		},
		// virtualenv copies pip from here into each new environment.
		{Usual: "/.local/share/virtualenv", Own: "virtualenv", Env: []string{"VIRTUALENV_OVERRIDE_APP_DATA=$OWN"}},
	},
	HardLinks: HardLinks{Folder: ".venv", Caches: []string{"/.cache/uv"}, Touched: []string{"lib/*/site-packages"}},
	Relocations: []Relocation{
		{"PYENV_ROOT", "/.pyenv"}, {"PIP_CACHE_DIR", "/.cache/pip"}, {"PRE_COMMIT_HOME", "/.cache/pre-commit"},
		{"UV_CACHE_DIR", "/.cache/uv"}, {"UV_TOOL_DIR", "/.local/share/uv/tools"},
		{"UV_PYTHON_INSTALL_DIR", "/.local/share/uv/python"}, {"PIPX_HOME", "/.local/share/pipx"},
		{"POETRY_VIRTUALENVS_PATH", "/.cache/pypoetry/virtualenvs"},
	},
	ProgramCaches: []Cache{
		{"pip pip3 python3", "/.cache/pip"}, {"uv", "/.cache/uv"},
		{"poetry", "/.cache/pypoetry"}, {"pre-commit", "/.cache/pre-commit"},
	},
	Manifests:            []string{"pyproject.toml"},
	Registries:           []Registry{{"your Python package index", pythonIndexes}},
	QuietEnv:             []string{"PIP_DISABLE_PIP_VERSION_CHECK=1"},
	CertificateVariables: []string{"REQUESTS_CA_BUNDLE"},
	ProxyEnv:             []string{"PIP_PROXY=$PROXY"},
}

func pythonIndexes(u User) (urls []string, err error) {
	if u.Find("pip", "pip3", "uv") == "" {
		return nil, nil
	}
	var answer string
	if pip := u.Find("pip", "pip3"); pip != "" {
		if answer, err = u.Ask(pip, "config", "list"); err != nil {
			return nil, err
		}
	}
	indexes := strings.Fields(u.Getenv("UV_DEFAULT_INDEX") + " " + u.Getenv("UV_INDEX_URL"))
	extra := strings.Fields(u.Getenv("UV_EXTRA_INDEX_URL"))
	for line := range strings.Lines(answer) { // global.index-url='https://…'
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values := strings.Fields(strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " "))
		switch {
		case strings.HasSuffix(key, ".index-url"):
			indexes = append(indexes, values...)
		case strings.HasSuffix(key, ".extra-index-url"):
			extra = append(extra, values...)
		}
	}
	// pip prints no default. The public index keeps its files on a second host.
	const publicIndex = "https://pypi.org/"
	if len(indexes) == 0 {
		indexes = []string{publicIndex}
	}
	urls = slices.Concat(indexes, extra)
	if slices.ContainsFunc(urls, func(url string) bool { return strings.HasPrefix(url, publicIndex) }) {
		urls = append(urls, "https://files.pythonhosted.org/")
	}
	return urls, nil
}
