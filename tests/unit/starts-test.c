#include "git-agent/config/guard.h"

#include <setjmp.h>

#include <cmocka.h>

static void assert_run_starts(json_object *run, const char *programs, const char *scripts)
{
	AUTO(starts) starts = {};
	AUTO_FREE char *found_programs = NULL;
	AUTO_FREE char *found_scripts = NULL;

	starts_find(&starts, run);
	found_programs = strvec_join(&starts.programs, ",");
	found_scripts = strvec_join(&starts.scripts, ",");
	assert_string_equal(found_programs, programs);
	assert_string_equal(found_scripts, scripts);
}

static void assert_starts(const char *line, const char *programs, const char *scripts)
{
	AUTO_PTR(json) run = json_new_string(line);

	assert_run_starts(run, programs, scripts);
}

static void a_script_is_found_and_its_arguments_are_not(UNUSED void **state)
{
	assert_starts("./check.sh src/a.c", "./check.sh", "./check.sh");
	assert_starts("python3.12 -u -W error bench.py src/a.py", "python3.12", "bench.py");
	assert_starts("node --require ./hook.js 'my bench.js'", "node", "my bench.js");
	assert_starts("bash -eo pipefail ci/test", "bash", "ci/test");
	assert_starts("python3 -m tools.bench", "python3",
		      "tools/bench.py,tools/bench/__main__.py");
	assert_starts("grep -q ./x src/a.c", "grep", "");
	assert_starts("python3 -c 'import x' src/a.py", "python3", "");
	assert_starts("perl -ne print src/a.c", "perl", "");
}

static void wrappers_and_assignments_are_passed_over(UNUSED void **state)
{
	assert_starts("A=b/c env -u X B=1 timeout -s KILL 5 sh t.sh", "env,timeout,sh", "t.sh");
	assert_starts("uv run --with rich bench.py", "uv", "bench.py");
	assert_starts("/usr/bin/python3 $PWD/a.py", "/usr/bin/python3", "/usr/bin/python3,a.py");
}

static void every_command_of_a_line_counts(UNUSED void **state)
{
	assert_starts("make && ./a 2>&1 >out/x | ./b; ./c # ./d", "make,./a,./b,./c",
		      "./a,./b,./c");
	assert_starts("if ! ./a; then\n  . lib.sh\nfi", "./a,.", "./a,lib.sh");
	assert_starts("test \"$(./a)\" -gt `./b` -a $((c/d))", "./a,./b,test", "./a,./b");
	assert_starts("sh -c 'bash -lc \"./a\"'", "sh,bash,./a", "./a");
	assert_starts("echo './a; ./b' \"; ./c\"", "echo", "");
	assert_starts("cat <<END\nsrc/a.c\nEND", "cat", "");
}

static void cd_moves_later_commands(UNUSED void **state)
{
	assert_starts("(cd t && sh a); sh b; cd u; sh c", "cd,sh,sh,cd,sh", "t/a,b,u/c");
}

static void arguments_are_not_split_again(UNUSED void **state)
{
	AUTO_PTR(json) run = json_object_new_array();

	json_append(run, json_new_string("python3"));
	json_append(run, json_new_string("a; b.py"));
	assert_run_starts(run, "python3", "a; b.py");
}

static void unfinished_syntax_is_harmless(UNUSED void **state)
{
	assert_starts("'' \"", "", "");
	assert_starts("./a $(", "./a", "./a");
	assert_starts("./a `", "./a", "./a");
	assert_starts("((((((((((((./a", "", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_script_is_found_and_its_arguments_are_not),
		cmocka_unit_test(wrappers_and_assignments_are_passed_over),
		cmocka_unit_test(every_command_of_a_line_counts),
		cmocka_unit_test(cd_moves_later_commands),
		cmocka_unit_test(arguments_are_not_split_again),
		cmocka_unit_test(unfinished_syntax_is_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
