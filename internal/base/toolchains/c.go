package toolchains

var cFamily = Ecosystem{
	Name: "c",
	Tools: []Tool{
		{Files: "meson.build", Pinned: "meson", Programs: "meson ninja"},
		{Files: "CMakeLists.txt", Pinned: "cmake", Programs: "cmake ctest ninja"},
		{Files: "configure.ac", Programs: "autoconf automake autoreconf"},
		{Files: "SConstruct", Programs: "scons"},
		{Files: "xmake.lua", Programs: "xmake"},
		{Files: "conanfile.txt conanfile.py", Programs: "conan"},
		{Files: "vcpkg.json", Programs: "vcpkg"},
	},
	Readable: []string{"/.config/ccache/ccache.conf"},
	// ccache obeys a ccache.conf in its cache, which can name a command.
	Redirects: []Redirect{
		{Usual: "/.cache/ccache", Own: "ccache", Env: []string{"CCACHE_DIR=$OWN", "CCACHE_TEMPDIR=$OWN/tmp"}},
	},
	Relocations: []Relocation{{"CCACHE_DIR", "/.cache/ccache"}},
	Helpers:     []Helper{{"cc c++ gcc g++ clang clang++", "./lib/gcc ./libexec/gcc as ld ld.bfd ld.gold ld.lld"}},
}
