package toolchains

const (
	reachesRoot     = "a container can do all that root can"
	reachesServices = "it changes live systems"
)

// otherTools belong to no ecosystem. A policy lists what they need entry by entry.
var otherTools = []Tool{
	// Task runners and build systems
	{Files: "justfile Justfile .justfile", Pinned: "just", Programs: "just"},
	{Files: "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml", Pinned: "task", Programs: "task"},
	{Files: "Makefile makefile GNUmakefile", Programs: "make"},
	{Files: ".moon", Programs: "moon"},
	{Files: "MODULE.bazel WORKSPACE WORKSPACE.bazel .bazelversion", Pinned: "bazel bazelisk", Programs: "bazel bazelisk buildifier"},
	{Files: ".buckconfig", Programs: "buck2"},
	{Files: "pants.toml", Programs: "pants"},
	{Files: "lefthook.yml .lefthook.yml", Pinned: "lefthook", Programs: "lefthook"},

	// Languages
	{Files: "build.sbt", Pinned: "sbt scala", Programs: "sbt scala scalac", Writable: ".cache/coursier .ivy2/cache"},
	{Files: "deps.edn", Pinned: "clojure", Programs: "clojure clj"},
	{Files: "project.clj", Programs: "lein"},
	{Files: "mix.exs", Pinned: "elixir", Programs: "mix elixir iex", Readable: ".mix/archives", Writable: ".hex/packages"},
	{Files: "rebar.config", Pinned: "erlang", Programs: "rebar3 erl", Writable: ".cache/rebar3"},
	{Files: "gleam.toml", Pinned: "gleam", Programs: "gleam", Writable: ".cache/gleam"},
	{Files: "Package.swift", Pinned: "swift", Programs: "swift"},
	{Files: "*.xcodeproj *.xcworkspace", Programs: "xcodebuild xcrun"},
	{Files: "Podfile", Programs: "pod"},
	{Files: "pubspec.yaml", Pinned: "dart flutter", Programs: "dart flutter", Writable: ".pub-cache/hosted"},
	{Files: "build.zig", Pinned: "zig", Programs: "zig", Writable: ".cache/zig"},
	{Files: "*.cabal cabal.project", Pinned: "ghc", Programs: "cabal ghc", Readable: ".ghcup"},
	{Files: "stack.yaml", Programs: "stack"},
	{Files: "dune-project", Pinned: "ocaml", Programs: "dune opam ocaml", Readable: ".opam"},
	{Files: "Project.toml", Pinned: "julia", Programs: "julia"},
	{Files: "renv.lock *.Rproj", Programs: "R Rscript"},
	{Files: "*.rockspec", Pinned: "lua", Programs: "lua luarocks"},

	// Generators
	{Files: "buf.yaml", Pinned: "buf", Programs: "buf"},
	{Files: "sqlc.yaml sqlc.json", Pinned: "sqlc", Programs: "sqlc"},
	{Files: "alembic.ini", Programs: "alembic"},
	{Files: "mkdocs.yml", Programs: "mkdocs"},
	{Files: "hugo.toml hugo.yaml", Pinned: "hugo", Programs: "hugo"},
	{Files: "book.toml", Programs: "mdbook"},

	{Files: "Dockerfile compose.y*ml docker-compose.y*ml", Programs: "docker", Caution: reachesRoot},
	{Files: "Containerfile", Programs: "podman", Caution: reachesRoot},
	{Files: "*.tf", Pinned: "terraform", Programs: "terraform", Caution: reachesServices},
	{Files: "Pulumi.yaml", Pinned: "pulumi", Programs: "pulumi", Caution: reachesServices},
	{Files: "Chart.yaml", Pinned: "helm", Programs: "helm", Caution: reachesServices},
	{Files: "kustomization.yaml", Pinned: "kubectl", Programs: "kubectl", Caution: reachesServices},
	{Files: "flake.nix shell.nix", Programs: "nix", Caution: "its daemon builds outside any guard"},
}
