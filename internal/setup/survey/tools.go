package survey

// A tool is what some files of a project call for. Each field is a list, with spaces between.
type tool struct {
	// files match a name in the project. "name:text" also needs that text in the file.
	files string
	// pinned are its names in a version manager's file.
	pinned   string
	programs string
	// readable and writable are what it needs in the home directory once it is confined.
	// None may hold a token, and nothing writable may be on PATH.
	readable, writable string
	// caution says why the user must decide, for a program that reaches beyond the project.
	caution string
}

const (
	reachesRoot     = "a container can do all that root can"
	reachesServices = "it changes live systems"
)

var tools = []tool{
	// Task runners and build systems
	{files: "justfile Justfile .justfile", pinned: "just", programs: "just"},
	{files: "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml", pinned: "task", programs: "task"},
	{files: "Makefile makefile GNUmakefile", programs: "make"},
	{files: "magefile.go magefiles", pinned: "mage", programs: "mage"},
	{files: "Rakefile", programs: "rake"},
	{files: "noxfile.py", programs: "nox"},
	{files: "tox.ini", programs: "tox"},
	{files: "tasks.py:invoke", programs: "invoke inv"},
	{files: "dodo.py", programs: "doit"},
	{files: "pyproject.toml:[tool.poe", programs: "poe"},
	{files: "turbo.json turbo.jsonc", programs: "turbo"},
	{files: "nx.json", programs: "nx"},
	{files: "lerna.json", programs: "lerna"},
	{files: "rush.json", programs: "rush rushx"},
	{files: ".moon", programs: "moon"},
	{files: "gulpfile.*", programs: "gulp"},
	{files: "Gruntfile.*", programs: "grunt"},
	{files: "MODULE.bazel WORKSPACE WORKSPACE.bazel .bazelversion", pinned: "bazel bazelisk", programs: "bazel bazelisk buildifier"},
	{files: ".buckconfig", programs: "buck2"},
	{files: "pants.toml", programs: "pants"},
	{files: "meson.build", pinned: "meson", programs: "meson ninja"},
	{files: "CMakeLists.txt", pinned: "cmake", programs: "cmake ctest ninja"},
	{files: "configure.ac", programs: "autoconf automake autoreconf"},
	{files: "SConstruct", programs: "scons"},
	{files: "xmake.lua", programs: "xmake"},
	{files: "conanfile.txt conanfile.py", programs: "conan"},
	{files: "vcpkg.json", programs: "vcpkg"},
	{files: ".pre-commit-config.yaml", pinned: "pre-commit", programs: "pre-commit"},
	{files: "lefthook.yml .lefthook.yml", pinned: "lefthook", programs: "lefthook"},

	// Version managers
	{files: "mise.toml .mise.toml mise.local.toml", programs: "mise", readable: ".local/share/mise"},
	{files: ".tool-versions", programs: "asdf mise", readable: ".asdf .tool-versions .local/share/mise"},
	{files: ".nvmrc .node-version", programs: "nvm fnm", readable: ".nvm .local/share/fnm"},
	{files: `package.json:"volta"`, programs: "volta", readable: ".volta"},
	{files: `package.json:"packageManager"`, programs: "corepack"},
	{files: ".python-version", programs: "pyenv", readable: ".pyenv"},
	{files: ".ruby-version", programs: "rbenv", readable: ".rbenv .rubies"},
	{files: ".sdkmanrc", programs: "sdk", readable: ".sdkman/candidates"},
	{files: "rust-toolchain rust-toolchain.toml", programs: "rustup"},

	// Languages and their package managers
	{files: "go.mod go.work", pinned: "go golang", programs: "go gofmt"},
	{files: ".golangci.*", pinned: "golangci-lint", programs: "golangci-lint"},
	{files: "package.json", pinned: "node nodejs", programs: "node npm npx"},
	{files: "pnpm-lock.yaml", pinned: "pnpm", programs: "pnpm"},
	{files: "yarn.lock", pinned: "yarn", programs: "yarn"},
	{files: "bun.lock bun.lockb", pinned: "bun", programs: "bun bunx"},
	{files: "deno.json deno.jsonc", pinned: "deno", programs: "deno", writable: ".cache/deno"},
	{files: "biome.json biome.jsonc", programs: "biome"},
	{files: "pyproject.toml setup.py requirements*.txt", pinned: "python", programs: "python python3 pip"},
	{files: "uv.lock", pinned: "uv", programs: "uv uvx"},
	{files: "poetry.lock", pinned: "poetry", programs: "poetry"},
	{files: "Pipfile", programs: "pipenv", writable: ".cache/pipenv"},
	{files: "pdm.lock", pinned: "pdm", programs: "pdm", writable: ".cache/pdm"},
	{files: "hatch.toml pyproject.toml:[tool.hatch.envs", programs: "hatch"},
	{files: "pixi.toml pixi.lock", programs: "pixi"},
	{files: "environment.yml environment.yaml", programs: "conda mamba micromamba"},
	{files: "Cargo.toml", pinned: "rust", programs: "cargo rustc"},
	{files: "pom.xml", pinned: "maven", programs: "mvn java"},
	{files: "build.gradle build.gradle.kts settings.gradle*", pinned: "gradle", programs: "gradle java"},
	{files: "build.sbt", pinned: "sbt scala", programs: "sbt scala scalac", writable: ".cache/coursier .ivy2/cache"},
	{files: "deps.edn", pinned: "clojure", programs: "clojure clj"},
	{files: "project.clj", programs: "lein"},
	{files: "Gemfile *.gemspec", pinned: "ruby", programs: "ruby bundle gem rake rspec rubocop", writable: ".bundle/cache"},
	{files: "Gemfile:rails", programs: "rails"},
	{files: "composer.json", pinned: "php", programs: "php composer", writable: ".cache/composer"},
	{files: "*.sln *.slnx *.csproj *.fsproj", pinned: "dotnet", programs: "dotnet", writable: ".nuget/packages"},
	{files: "mix.exs", pinned: "elixir", programs: "mix elixir iex", readable: ".mix/archives", writable: ".hex/packages"},
	{files: "rebar.config", pinned: "erlang", programs: "rebar3 erl", writable: ".cache/rebar3"},
	{files: "gleam.toml", pinned: "gleam", programs: "gleam", writable: ".cache/gleam"},
	{files: "Package.swift", pinned: "swift", programs: "swift"},
	{files: "*.xcodeproj *.xcworkspace", programs: "xcodebuild xcrun"},
	{files: "Podfile", programs: "pod"},
	{files: "pubspec.yaml", pinned: "dart flutter", programs: "dart flutter", writable: ".pub-cache/hosted"},
	{files: "build.zig", pinned: "zig", programs: "zig", writable: ".cache/zig"},
	{files: "*.cabal cabal.project", pinned: "ghc", programs: "cabal ghc", readable: ".ghcup"},
	{files: "stack.yaml", programs: "stack"},
	{files: "dune-project", pinned: "ocaml", programs: "dune opam ocaml", readable: ".opam"},
	{files: "Project.toml", pinned: "julia", programs: "julia"},
	{files: "renv.lock *.Rproj", programs: "R Rscript"},
	{files: "*.rockspec", pinned: "lua", programs: "lua luarocks"},

	// Generators
	{files: "buf.yaml", pinned: "buf", programs: "buf"},
	{files: "sqlc.yaml sqlc.json", pinned: "sqlc", programs: "sqlc"},
	{files: "alembic.ini", programs: "alembic"},
	{files: "mkdocs.yml", programs: "mkdocs"},
	{files: "hugo.toml hugo.yaml", pinned: "hugo", programs: "hugo"},
	{files: "book.toml", programs: "mdbook"},

	{files: "Dockerfile compose.y*ml docker-compose.y*ml", programs: "docker", caution: reachesRoot},
	{files: "Containerfile", programs: "podman", caution: reachesRoot},
	{files: "*.tf", pinned: "terraform", programs: "terraform", caution: reachesServices},
	{files: "Pulumi.yaml", pinned: "pulumi", programs: "pulumi", caution: reachesServices},
	{files: "Chart.yaml", pinned: "helm", programs: "helm", caution: reachesServices},
	{files: "kustomization.yaml", pinned: "kubectl", programs: "kubectl", caution: reachesServices},
	{files: "flake.nix shell.nix", programs: "nix", caution: "its daemon builds outside any guard"},
}
