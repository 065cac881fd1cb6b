package toolchains

var dotnet = Ecosystem{
	Name: "dotnet",
	Tools: []Tool{
		{Files: "*.sln *.slnx *.csproj *.fsproj", Pinned: "dotnet", Programs: "dotnet", Writable: ".nuget/packages"},
	},
	Readable:      []string{"/.dotnet/dotnet", "/.dotnet/host", "/.dotnet/sdk", "/.dotnet/shared", "/.dotnet/packs"},
	Sources:       []string{"/.nuget/packages"},
	ProgramCaches: []Cache{{"dotnet", "/.nuget/packages"}},
	Redirects: []Redirect{
		{
			Usual: "/.nuget", Own: "dotnet/.nuget",
			Env: []string{
				"DOTNET_CLI_HOME=$OWN/..", "NUGET_HTTP_CACHE_PATH=$OWN/http", "NUGET_PLUGINS_CACHE_PATH=$OWN/plugins",
			},
			Shared: []string{"packages", "NuGet/NuGet.Config"},
		},
		{Usual: "/.nuget/packages", Own: "dotnet/packages", Env: []string{"NUGET_PACKAGES=$OWN", "NUGET_FALLBACK_PACKAGES=$USUAL"}},
	},
	Relocations: []Relocation{{"NUGET_PACKAGES", "/.nuget/packages"}},
}
