#!/usr/bin/env bats
# Gating on single tests, by the JUnit files that an evaluator writes.
# shellcheck disable=SC2016,SC2034

load helpers
load verdict
load support/servers

setup() {
	isolate
	buggy_project
	echo false >tests/old.sh
	cat >junit.sh <<-'EOF'
		status=0
		echo '<testsuite>' >out.xml
		for t in tests/*.sh; do
			sh "$t"
			case $? in 0) r= ;; 77) r='<skipped/>' ;; *) r='<failure/>' status=1 ;; esac
			echo "<testcase name=\"$t\">$r</testcase>" >>out.xml
		done
		echo '</testsuite>' >>out.xml
		exit $status
	EOF
	commit_all
	CHECK='sh junit.sh'
}

@test "old failures do not block, and new ones do" {
	judged failed-gate "$FIX"
	judged accepted "$FIX" --tests out.xml
	assert_equal "$(field '.candidates[0] | .fixed + .still_failing | join(" ")')" 'tests/add.sh tests/old.sh'
	git agent audit --rerun
	judged failed-gate 'echo "add() { echo 4; }" >src/add.sh' --tests out.xml
	assert_equal "$(reason)" '1 test fails, and not on the base: tests/zero.sh'
	judged failed-gate "$FIX; echo false >tests/new.sh" --tests out.xml
	CHECK='sh junit.sh; true' judged failed-gate 'echo "add() { echo 4; }" >src/add.sh' --tests out.xml
}

@test "a test that goes missing or is skipped, or an old failure that is edited away, is unproven" {
	judged unproven "$FIX; rm tests/zero.sh; echo 'add() { echo 4; }' >src/add.sh" --tests out.xml
	judged unproven "$FIX"'; echo "test \$0 != tests/zero.sh || exit 77" >>src/add.sh' --tests out.xml
	assert_contains "$(reason)" 'now missing or skipped: tests/zero.sh'
	judged unproven "$GUT" --tests out.xml
	judged accepted 'rm tests/zero.sh; echo true >tests/new.sh' --tests out.xml --allow-check tests/
}

@test "--prove tells a new failure on the base's code from the old ones" {
	judged accepted "$FIX; cp tests/add.sh tests/new.sh" --tests out.xml --prove
	assert_equal "$(field '.candidates[0].proof[]')" tests/new.sh
	judged unproven "$FIX; echo true >tests/new.sh" --tests out.xml --prove
}

@test "a test that fails and then passes is reported as flaky" {
	start_web
	echo "test ! -e new || { curl -s http://$WEB_HOST/ && test \$(wc -l <$WEB/requests) != 1; }" >tests/moody.sh
	commit_all
	judged accepted 'touch new' --tests out.xml --allow-domain "$WEB_HOST" --allow-read "$WEB"
	assert_contains "$output" 'tests/moody.sh failed once and passed once'
}

# refused WRITER TEXT
refused() {
	CHECK=$1 judged failed-gate 'touch new' --tests '*.xml'
	assert_contains "$(reason)" "$2"
}

@test "a report that is missing, empty, huge or malformed passes nothing, and is named" {
	echo '<testsuite><testcase name="a"/></testsuite>' >old.xml
	commit_all
	refused true 'no evaluator wrote test results to *.xml'
	refused ': >out.xml' 'out.xml: it is empty'
	refused 'truncate -s 300M out.xml' 'out.xml: it is larger than 256 MiB'
	refused 'head -c 30 old.xml >out.xml' 'out.xml: line 1: '
	refused 'echo "<html/>" >out.xml' 'out.xml: line 1: it does not start with <testsuites>'
	refused 'echo "<testsuites/>" >out.xml' 'out.xml lists no test'
	refused 'echo "<!DOCTYPE a [<!ENTITY b \"c\">]>" | cat - old.xml >out.xml' 'out.xml: line 1: it declares an entity'
	refused 'ln -s old.xml out.xml' 'out.xml: it cannot be opened'
	refused 'mkfifo out.xml' 'out.xml: it is not a regular file'
	refused 'cp old.xml out.xml; false' 'exited with status 1'
	CHECK='printf "\357\273\277" | cat - old.xml | sed "s/$/\r/" >out.xml' judged accepted 'touch new' --tests '*.xml'
}
