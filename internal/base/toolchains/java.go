package toolchains

var java = Ecosystem{
	Name: "java",
	Tools: []Tool{
		{Files: ".sdkmanrc", Programs: "sdk", Readable: ".sdkman/candidates"},
		{Files: "pom.xml", Pinned: "maven", Programs: "mvn java"},
		{Files: "build.gradle build.gradle.kts settings.gradle*", Pinned: "gradle", Programs: "gradle java"},
	},
	Logins:   []string{"/.m2/settings.xml", "/.gradle/gradle.properties"},
	Readable: []string{"/.sdkman/candidates", "/.jdks", "/.gradle/jdks", "/.m2/toolchains.xml"},
	Sources:  []string{"/.m2/repository", "/.gradle/caches/modules-2"},
	Redirects: []Redirect{
		// Maven stops at a settings.xml that it cannot read.
		{
			Usual: "/.m2", Own: "maven/.m2",
			Env:    []string{"MAVEN_OPTS=-Duser.home=$OWN/.. $MAVEN_OPTS", "MAVEN_USER_HOME=$OWN"},
			Lent:   []string{"wrapper/dists/*/*"},
			Shared: []string{"repository", "settings.xml", "settings-security.xml", "toolchains.xml"},
		},
		// Maven reads the tail from 3.9.
		{
			Usual: "/.m2/repository", Own: "maven/repository",
			Env: []string{
				"MAVEN_OPTS=-Dmaven.repo.local=$OWN $MAVEN_OPTS",
				"MAVEN_OPTS=-Dmaven.repo.local=$OWN -Dmaven.repo.local.tail=$USUAL $MAVEN_OPTS",
			},
		},
		// Through a shared home, a build would find the user's daemon, which runs outside the sandbox.
		{
			Usual: "/.gradle", Own: "gradle", Env: []string{"GRADLE_USER_HOME=$OWN"},
			Lent:   []string{"wrapper/dists/*/*/gradle-*[0-9]", "wrapper/dists/*/*/*.ok"},
			Shared: []string{"gradle.properties", "init.gradle", "init.gradle.kts", "init.d"},
		},
		{Usual: "/.gradle/caches/modules-2", Env: []string{"GRADLE_RO_DEP_CACHE=$USUAL/.."}},
	},
	Relocations:   []Relocation{{"GRADLE_USER_HOME", "/.gradle"}, {"SDKMAN_DIR", "/.sdkman"}},
	ProgramCaches: []Cache{{"mvn java", "/.m2/repository"}, {"gradle", "/.gradle/caches"}},
	Helpers:       []Helper{{"java javac", "./lib/jspawnhelper"}},
	// Java reads no proxy variable. Of two values for one property, it takes the later.
	ProxyEnv: []string{
		"JAVA_TOOL_OPTIONS=$JAVA_TOOL_OPTIONS" +
			" -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=$PORT -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=$PORT" +
			" -Dhttp.nonProxyHosts=localhost|*.localhost|127.0.0.1|[::1]" +
			" -Daether.connector.http.useSystemProperties=true", // Maven 3.9
	},
}
