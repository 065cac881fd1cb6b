package programs

const (
	pipOptions = `-r|--requirement=read -c|--constraint=read -e|--editable=path -t|--target=write --prefix=write
		--root=write -d|--dest=write -w|--wheel-dir=write --cache-dir=write --log=write --report=output
		-f|--find-links=path -i|--index-url|--extra-index-url=url --python=path --src=write
		--proxy= --retries= --timeout= --trusted-host= --cert|--client-cert=read`
	pytestOptions = `-k= -m= -p= -W= -o|--override-ini=path -c=read -n= -r= --tb= --maxfail= --deselect=path
		--ignore=path --rootdir=read --basetemp=rewrite --junitxml|--junit-xml=write --log-file=write --cov=?path
		--cov-report=report --durations=`
	uvOptions = `--directory=chdir --project=read -p|--python=path --with= --extra= --group= --package= --env-file=read
		--index=url --color= --cache-dir=write --config-file=read --index-url|--extra-index-url|--default-index=url
		--find-links=path --with-editable=path --with-requirements=read --only-group|--no-group|--no-extra=
		--upgrade-package|--reinstall-package|--refresh-package= --exclude-newer= --resolution= --prerelease=
		--link-mode= --python-platform= `
)

// python holds the programs that "python -m" starts too.
var python = []entry{
	{
		names:    "python pypy py",
		options:  "-c=code! -m=text! -W= -X= -V|--version -h|--help",
		flags:    "-bBdEiIOPqsSuvx",
		operands: "script path...",
		when:     "-c|-m|-V|-h:script> -m:path>text",
		traits:   "options-first no-abbreviations runs-anything versioned",
		finish:   finishPython,
	},
	{
		names:   "pip",
		options: pipOptions,
		flags:   "-qvV --isolated --no-cache-dir --no-color --no-input --disable-pip-version-check --quiet --verbose",
		traits:  "runs-anything shared-options versioned",
		subcommands: []entry{
			{names: "install uninstall", options: pipOptions, operands: "path...", traits: "unlisted"},
			{names: "wheel download", options: pipOptions, operands: "path...", when: "cwd=write -w|-d:cwd=none"},
			{
				names:    "lock",
				options:  pipOptions + " -o|--output=output",
				operands: "path...",
				when:     "cwd=write -o:cwd=none",
			},
			{
				names:   "config",
				options: "--global --site --user --editor=hook",
				subcommands: []entry{
					{names: "set unset edit", operands: "text...", finish: pipSettings},
				},
			},
		},
	},
	{names: "pytest py.test", options: pytestOptions, operands: "path...", traits: "runs-anything"},
	{
		names:    "unittest",
		options:  "-k= -p|--pattern= -s|--start-directory=read -t|--top-level-directory=read",
		operands: "path...",
	},
	{
		names:    "venv virtualenv",
		options:  "--prompt= -p|--python=path --clear",
		operands: "write...",
		when:     "--clear:write>rewrite",
	},
	{
		names:    "black isort",
		options:  "--check|--check-only|--diff -l|--line-length= --exclude= --config=read -c|--code=",
		operands: "write...",
		when:     "--check:write>read",
		traits:   "filter",
	},
	{
		names: "ruff",
		options: `--config=path --select= --ignore= --exclude= -o|--output-file=write --fix|--fix-only|--add-noqa
			--check|--diff --cache-dir=write --output-format= --target-version= --line-length= --extend-select=
			--extend-exclude= --per-file-ignores= --stdin-filename= --color=`,
		flags:  "-hqsvV --isolated --quiet --silent --verbose",
		traits: "no-abbreviations shared-options",
		subcommands: []entry{
			{
				names:    "check",
				operands: "read...",
				when:     "--fix:read>write --fix:cwd=write operand:cwd=none --check:write>read --check:cwd=none",
				traits:   "filter",
			},
			{
				names:    "format",
				operands: "write...",
				when:     "cwd=write operand:cwd=none --check:write>read --check:cwd=none",
				traits:   "filter",
			},
		},
	},

	{
		names:   "uv",
		options: uvOptions,
		flags: `-hnqvV --managed-python --no-cache --no-config --no-managed-python --no-progress
			--no-python-downloads --offline --quiet --system-certs --verbose`,
		traits: "no-abbreviations shared-options runs-anything",
		subcommands: []entry{
			{
				names:   "run",
				options: "-m|--module -s|--script",
				flags: `-U --active --all-extras --all-groups --all-packages --compile-bytecode --exact --frozen
					--gui-script --isolated --locked --no-binary --no-build --no-build-isolation --no-default-groups
					--no-dev --no-editable --no-env-file --no-index --no-project --no-sources --no-sync --only-dev
					--refresh --reinstall --upgrade`,
				operands: "tool",
				traits:   "options-first",
				finish:   uvScript,
			},
			{
				names: "tool",
				subcommands: []entry{
					{
						names:   "run",
						options: "--from=path",
						flags: `-U --compile-bytecode --isolated --lfs --no-binary --no-build
							--no-build-isolation --no-env-file --no-index --no-sources --refresh --reinstall
							--upgrade`,
						operands: "tool",
						traits:   "options-first",
					},
				},
			},
			{
				names:    "pip export",
				options:  pipOptions + " -o|--output-file=write",
				operands: "path...",
				traits:   "unlisted",
			},
			{names: "build", options: "-o|--out-dir=write", operands: "path...", when: "cwd=write -o:cwd=none"},
			{
				names:    "version",
				options:  "--bump= --dry-run",
				operands: "text...",
				when:     "operand:cwd=write --bump:cwd=write --dry-run:cwd=none",
			},
			{
				names:    "init venv",
				options:  "--package -c|--clear --name= --description= --vcs= --build-backend= --prompt=",
				flags:    "- --app --bare --lib --script --no-readme --no-workspace --seed --system-site-packages",
				operands: "write",
				when:     "cwd=write operand:cwd=none -c:write>rewrite",
			},
			{
				names:    "add remove sync lock",
				options:  "--dry-run --check --script=write -r|--requirements=read --optional=",
				operands: "path...",
				when:     "cwd=write --dry-run|--check:cwd=none",
			},
		},
	},
	{
		names:   "poetry pipenv pdm hatch pipx rye pixi",
		options: "-C|--directory=chdir --project=read -p|--python=path --with= --spec=path -o|--output=write",
		flags:   "-qvn --quiet --verbose --no-interaction --no-ansi",
		traits:  "no-abbreviations shared-options runs-anything",
		subcommands: []entry{
			{names: "run", operands: "tool", traits: "options-first"},
			{
				names:    "add remove lock update init",
				options:  "--dry-run",
				operands: "path...",
				when:     "cwd=write --dry-run:cwd=none",
			},
			{names: "build", operands: "path...", when: "cwd=write -o:cwd=none"},
			{names: "new", options: "--name=", operands: "write..."},
			{names: "publish", operands: "path...", traits: "unlisted", finish: poetryPassword},
		},
	},
	{
		names:   "uvx",
		options: uvOptions + "--from=path",
		flags: `-hnqUvV --compile-bytecode --isolated --lfs --managed-python --no-binary --no-build
			--no-build-isolation --no-cache --no-config --no-env-file --no-index --no-managed-python --no-progress
			--no-python-downloads --no-sources --offline --quiet --refresh --reinstall --system-certs --upgrade
			--verbose`,
		operands: "tool",
		traits:   "options-first no-abbreviations runs-anything",
	},

	{names: "tox nox pre-commit", operands: "path...", traits: "runs-anything unlisted"},
	{
		names:   "coverage",
		options: "-o=output -d|--directory=write --data-file=write --rcfile=read",
		traits:  "runs-anything shared-options",
		subcommands: []entry{
			{
				names:    "run",
				options:  "-m|--module=text! --source=path --include= --omit= --context=",
				flags:    "-apL --branch --append --parallel-mode",
				operands: "script path...",
				when:     "-m:script> -m:path>text",
				traits:   "options-first",
				finish:   finishPython,
			},
		},
	},
	{
		names:    "cProfile profile pdb trace",
		options:  "-m=text! -o|--outfile=write -s|--sort= -c|--command=",
		operands: "script path...",
		when:     "-m:script> -m:path>text",
		traits:   "options-first runs-anything",
		finish:   finishPython,
	},
	{names: "doctest", options: "-o=", flags: "-vf", operands: "script...", traits: "runs-anything"},
	{
		names:    "json.tool",
		options:  "--indent=",
		flags:    "--sort-keys --no-ensure-ascii --json-lines --tab --no-indent --compact",
		operands: "read output",
	},
	{
		names:    "zipfile tarfile",
		options:  "-c|--create=write -e|--extract=read -l|--list|-t|--test=read",
		flags:    "-v",
		operands: "read...",
		when:     "-e:read>write -e:cwd=write operand:cwd=none",
	},
	{names: "py_compile", operands: "path..."},
	{names: "compileall", options: "-x= -j= -d= -i=filelist", operands: "write..."},
	{
		names:    "mypy pyright basedpyright ty pylint flake8 pyflakes pycodestyle bandit",
		options:  "--cache-dir=write --junit-xml=write --html-report=write --output-file=write --output=path",
		operands: "path...",
		traits:   "no-abbreviations runs-anything",
	},
	{names: "autopep8 yapf autoflake", options: "-i|--in-place", operands: "read...", when: "-i:read>replace"},
	{
		names:    "sphinx-build",
		options:  "-b|--builder= -M= -D= -A= -t= -j= -c=read -d=write -w=write",
		flags:    "-aEnqQvTWPNC --keep-going",
		operands: "read write path...",
		traits:   "runs-anything",
	},
	{
		names:    "sphinx-apidoc mkdocs",
		options:  "-o|--output-dir|--site-dir=write",
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{
		names: `django-admin django manage.py flask alembic celery gunicorn uvicorn fastapi streamlit jupyter
			ipython`,
		operands: "path...",
		traits:   "runs-anything unlisted",
	},
	{names: "twine", options: "-p|--password=secret", operands: "path...", traits: "runs-anything unlisted"},
}
