#include "worktree/policy/conventions.h"

#include <fnmatch.h>

/*
 * Each list has patterns for fnmatch(), between spaces. "NAME" is a file at any depth, "NAME/"
 * is all in a folder at any depth, and "/NAME" starts at the root.
 */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists take several lines */
static const struct convention {
	const char *tools;
	const char *lists[PART_LOCK + 1];
} conventions[] = {
	{ "any",
	  { [PART_TEST] = "test/ tests/ spec/ /t/ testsuite/ unittests/ e2e/ test.* tests.* test_* "
			  "test-*.* *_test.* *_tests.* *-test.* *_unittest.* *_spec.* *.bats "
			  "run_test* run-test* runtest* /check /check.* /scripts/check.* "
			  "check[-_]*.sh *.expected *.golden",
	    [PART_SETTINGS] = ".editorconfig .pre-commit-config.yaml .shellcheckrc .codespellrc "
			      ".yamllint* .markdownlint* .tool-versions mise.toml .mise.toml "
			      "justfile Justfile Taskfile.y*ml" } },
	{ "make",
	  { [PART_TEST] =
		    "assert.h cassert gtest/ gmock/ catch2/ catch.hpp doctest.h cmocka.h unity.[ch]",
	    [PART_SETTINGS] = ".clang-tidy .clang-format",
	    [PART_BUILD] = "Makefile makefile GNUmakefile *.mk Makefile.am Makefile.in "
			   "configure.ac /configure" } },
	{ "CMake",
	  { [PART_SETTINGS] = "CTestCustom.* CTestConfig.cmake CTestTestfile.cmake "
			      "CMakePresets.json CMakeUserPresets.json",
	    [PART_BUILD] = "CMakeLists.txt *.cmake conanfile.* vcpkg.json" } },
	{ "Meson", { [PART_BUILD] = "meson.build meson_options.txt meson.options *.wrap" } },
	{ "pytest, tox",
	  { [PART_TEST] =
		    "sitecustomize.py usercustomize.py *.pth *.dist-info/ *.egg-info/ "
		    "/pytest.py /pytest/ /_pytest/ /pluggy.py /pluggy/ /unittest.py /unittest/ "
		    "/src/pytest.py /src/pytest/ /src/_pytest/ /src/unittest.py *.pyc",
	    [PART_SETTINGS] = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini "
			      "tox.toml noxfile.py .coveragerc ruff.toml .ruff.toml .flake8 "
			      "mypy.ini .mypy.ini pylintrc .pylintrc pyrightconfig.json "
			      ".python-version",
	    [PART_BUILD] = "pyproject.toml setup.py setup.cfg MANIFEST.in",
	    [PART_LOCK] = "requirements*.txt *-requirements.txt requirements/ constraints*.txt "
			  "uv.lock poetry.lock pdm.lock pylock*.toml Pipfile Pipfile.lock" } },
	{ "npm, Jest, Vitest, Mocha",
	  { [PART_TEST] =
		    "__tests__/ __mocks__/ node_modules/ *.test.* *.spec.* *.test-d.ts *.snap "
		    "setupTests.* jest.setup.* vitest.setup.*",
	    [PART_SETTINGS] =
		    "jest.config.* vitest.config.* vitest.workspace.* vite.config.* "
		    ".mocharc* mocha.opts babel.config.* .babelrc* .swcrc .nycrc* .c8rc* "
		    "tsconfig*.json jsconfig.json eslint.config.* .eslintrc* .eslintignore "
		    ".prettierrc* prettier.config.* .prettierignore biome.json* .npmrc "
		    ".yarnrc* .pnpmfile.cjs .nvmrc .node-version",
	    [PART_BUILD] = "package.json pnpm-workspace.yaml binding.gyp",
	    [PART_LOCK] = "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml "
			  "bun.lock*" } },
	{ "Cargo",
	  { [PART_TEST] = "benches/",
	    [PART_SETTINGS] = ".cargo/ nextest.toml clippy.toml .clippy.toml rustfmt.toml "
			      ".rustfmt.toml rust-toolchain rust-toolchain.toml deny.toml",
	    [PART_BUILD] = "Cargo.toml build.rs",
	    [PART_LOCK] = "Cargo.lock" } },
	{ "Go",
	  { [PART_SETTINGS] = ".golangci.* staticcheck.conf go.env",
	    [PART_BUILD] = "go.mod go.work",
	    [PART_LOCK] = "go.sum go.work.sum /vendor/modules.txt" } },
	{ "Maven, Gradle",
	  { [PART_TEST] = "androidTest/ integrationTest/ testFixtures/ /src/it/",
	    [PART_SETTINGS] = ".mvn/ mvnw gradlew /gradle/wrapper/ buildSrc/ gradle.properties "
			      "junit-platform.properties testng.xml checkstyle*.xml",
	    [PART_BUILD] = "pom.xml *.gradle *.gradle.kts",
	    [PART_LOCK] = "*.lockfile *.versions.toml" } },
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

/* Whatever their names, files in these are what tests work on, or are installed. */
static const char test_data[] = "testdata/ fixtures/ __fixtures__/ __snapshots__/ node_modules/";

static const char sources[] =
	"*.[chsS] *.cc *.cpp *.cxx *.hh *.hpp *.hxx *.m *.mm *.cu *.f *.f90 "
	"*.rs *.go *.zig *.swift *.java *.kt *.scala *.cs *.hs *.ml *.py *.pyx "
	"*.js *.[cm]js *.jsx *.ts *.[cm]ts *.tsx *.vue *.svelte";

static const char runners[] =
	"jest/ jest-*/ @jest/ expect/ vitest/ @vitest/ mocha/ chai/ ava/ tape/ "
	"pytest/ _pytest/ pluggy/ tox/";

#define PATTERN_SIZE 64

static bool has_folder(const char *path, const char *pattern)
{
	char name[NAME_MAX + 1];

	for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
		snprintf(name, sizeof(name), "%.*s", (int)MIN(slash - path, NAME_MAX), path);
		if (!fnmatch(pattern, name, 0))
			return true;
	}
	return false;
}

static bool matches(const char *path, const char *list)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	for (size_t len; list && *list; list += len + !!list[len]) {
		char pattern[PATTERN_SIZE] = "";
		bool folder;

		len = strcspn(list, " ");
		folder = list[len - 1] == '/';
		assert(len < sizeof(pattern));
		memcpy(pattern, list, len - folder);
		if (*pattern == '/' ? !fnmatch(pattern + 1, path,
					       FNM_PATHNAME | (folder ? FNM_LEADING_DIR : 0))
		    : folder	    ? has_folder(path, pattern)
				    : !fnmatch(pattern, name, 0))
			return true;
	}
	return false;
}

/* The later parts come first, so that tests/CMakeLists.txt is a build file. */
enum file_part convention_part(const char *path)
{
	if (matches(path, test_data))
		return PART_TEST;
	for (enum file_part part = PART_LOCK; part != PART_OTHER; part--)
		for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
			if (matches(path, conventions[i].lists[part]))
				return part;
	return PART_OTHER;
}

bool convention_is_source(const char *path)
{
	return matches(path, sources) && convention_part(path) <= PART_TEST;
}

bool convention_is_runner(const char *path)
{
	return matches(path, runners);
}
