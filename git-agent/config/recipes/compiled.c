/*
 * Projects that are compiled. The set-up builds the base once, so that a candidate's tests
 * compile only what it changed.
 */
#include "git-agent/config/recipes/recipes.h"

#define TARGET(name) "^([[:alnum:]_-]+ +)*" name "( +[[:alnum:]_-]*)*:([^=]|$)"

bool recipe_for_cargo(struct recipe *out, const struct project *project)
{
	AUTO_PTR(json) file = project_read_toml(project, "Cargo.toml");
	const char *all = json_get(file, "workspace") ? " --workspace" : "";

	if (!file)
		return false;
	out->downloads =
		project_has(project, "Cargo.lock")
			? project_mentions(project, "Cargo.lock", "^source = ")
			: *all || project_mentions(project, "Cargo.toml",
						   "dependencies(\\.|][[:space:]]+[^[:space:][])");
	strvec_split(&out->inputs, "**/Cargo.toml Cargo.lock rust-toolchain* .cargo/*", " ");
	return recipe_set(out, xasprintf("cargo fetch && " OR_GO_ON("cargo test%s --no-run"), all),
			  xasprintf("cargo test%s", all));
}

bool recipe_for_go(struct recipe *out, const struct project *project)
{
	const char *all = project_has(project, "go.work") ? "work" : "./...";

	if (!project_has(project, "go.mod") && !project_has(project, "go.work"))
		return false;
	out->downloads = (project_has(project, "go.sum") || project_has(project, "go.work")) &&
			 !project_has(project, "vendor/modules.txt");
	strvec_split(&out->inputs, "**/go.mod **/go.sum go.work*", " ");
	/* It runs no test, as Go would otherwise remember that it passed. */
	return recipe_set(out,
			  xasprintf("%s" OR_GO_ON("go test -exec true %s"),
				    out->downloads ? "go mod download && " : "", all),
			  xasprintf("go test %s", all));
}

/* Maven would go on using the copy of a resource that was deleted, so only its downloads stay. */
static bool with_maven(struct recipe *out, const struct project *project)
{
	const char *maven = project_has(project, "mvnw") ? "./mvnw -B" : "mvn -B";

	/* One module may need another's jar. */
	const char *phase = project_mentions(project, "pom.xml", "<modules>") ? "package" : "test";

	strvec_split(&out->inputs, "**/pom.xml .mvn/**", " ");
	recipe_report(out, " -Dmaven.test.failure.ignore", "**/target/surefire-reports/TEST-*.xml");
	return recipe_set(
		out,
		xasprintf(
			OR_GO_ON(
				"%1$s -q %2$s '-Dtest=*#none' -Dsurefire.failIfNoSpecifiedTests=false") " && %1$s -q clean",
			maven, phase),
		xasprintf("%s %s", maven, phase));
}

static bool with_gradle(struct recipe *out, const struct project *project)
{
	const char *gradle = project_has(project, "gradlew") ? "./gradlew" : "gradle";

	strvec_split(&out->inputs, "**/*.gradle* gradle.properties gradle/**", " ");
	return recipe_set(
		out,
		xasprintf("%1$s --no-daemon help && " OR_GO_ON("%1$s --no-daemon testClasses"),
			  gradle),
		xasprintf("%s --no-daemon test", gradle));
}

bool recipe_for_java(struct recipe *out, const struct project *project)
{
	bool is_maven = project_has(project, "pom.xml");

	if (!is_maven && !project_has(project, "gradlew") &&
	    !project_has(project, "build.gradle") && !project_has(project, "build.gradle.kts"))
		return false;
	out->downloads = true;
	return is_maven ? with_maven(out, project) : with_gradle(out, project);
}

/* The target that runs the tests, or NULL. Of two, it is the one that CI runs. */
static const char *find_target(const struct project *project, const char *makefile)
{
	bool test = project_mentions(project, makefile, TARGET("test")),
	     check = project_mentions(project, makefile, TARGET("check"));

	if (test && (!check || (project_ci_command(project, "^make( .*)? test( |$)") &&
				!project_ci_command(project, "^make( .*)? check( |$)"))))
		return "test";
	return check ? "check" : NULL;
}

bool recipe_for_make(struct recipe *out, const struct project *project)
{
	const char *target = find_target(project, "GNUmakefile") ?: find_target(project, "makefile") ?: find_target(project, "Makefile");

	return target && recipe_set(out, NULL, xasprintf("make %s", target));
}

bool recipe_for_build_system(struct recipe *out, const struct project *project)
{
	const char *target;

	if (project_mentions(project, "CMakeLists.txt", "enable_testing|include *\\( *CTest")) {
		recipe_report(out, " --output-junit " REPORT, "_build/" REPORT);
		return recipe_set(
			out,
			xstrdup(OR_GO_ON("cmake -B _build && cmake --build _build -j $(nproc)")),
			xstrdup("cmake -B _build && cmake --build _build -j $(nproc) && ctest --test-dir _build --output-on-failure"));
	}
	if (project_has(project, "meson.build")) {
		recipe_report(out, "", "_build/meson-logs/testlog.junit.xml");
		return recipe_set(
			out, NULL,
			xstrdup("meson setup _build && meson test -C _build --print-errorlogs"));
	}
	if (project_has(project, "configure.ac") && project_has(project, "Makefile.am"))
		return recipe_set(out, xstrdup("autoreconf -i && ./configure"),
				  xstrdup("make -j $(nproc) check"));
	target = project_has(project, "configure") ? find_target(project, "Makefile.in") : NULL;
	return target && recipe_set(out, NULL, xasprintf("./configure && make %s", target));
}
