#!/usr/bin/env bats
# Real debuggers, sanitizers and runtimes under the filter and the limits, on both back ends.

load ../helpers
load ../confinement
load ../projects

setup() {
	isolate
	new_repo
	echo 'limits: {memory: 600M, processes: 16}' >.git-agent.yml
	printf '%s\n' '#include <stdlib.h>' 'void *volatile kept;' \
		'int main(void) { kept = malloc(7); kept = 0; return 0; }' >leak.c
	commit_all
}

# on_both COMMAND TEXT
on_both() {
	local backend
	for backend in bubblewrap firejail; do
		inside "$1" --sandbox "$backend" --worktree checkout
		assert_contains "$output" "$2"
	done
}

@test "AddressSanitizer runs, and finds a leak" {
	need cc
	on_both 'cc -g -fsanitize=address leak.c -o ~/leak && ~/leak' '7 byte(s) leaked'
}

@test "gdb stops at a breakpoint" {
	need cc gdb
	on_both 'cc -g leak.c -o ~/leak && gdb -batch -ex "break main" -ex run ~/leak' \
		'Breakpoint 1, main'
}

@test "strace traces" {
	need strace
	on_both 'strace -f -e trace=execve sh -c /bin/true' 'execve("/bin/true"'
}

@test "Node runs WebAssembly and a child, and knows its user" {
	need node
	on_both "node -e 'new WebAssembly.Memory({initial: 1}); os.userInfo()
		console.log(child_process.execSync(\"expr 6 + 36\") + \"\")'" 42
}

@test "Java compiles and runs, with a home folder" {
	need java
	echo 'class A { public static void main(String[] a) { System.out.println("home " +
		new java.io.File(System.getProperty("user.home")).canWrite()); } }' >A.java
	commit_all
	on_both 'java A.java' 'home true'
}

@test "Maven reads its downloaded packages where it cannot write beside them" {
	rm -rf "$REPO"
	cd "$HOME"
	maven_project
	mkdir ~/.m2
	cp -R "$PACKAGES" ~/.m2/repository
	inside 'mvn -B -o resources:resources; MAVEN_OPTS= mvn -B -o resources:resources' \
		--sandbox firejail --worktree checkout
	assert_contains "$output" 'BUILD SUCCESS'
	assert_contains "$output" 'Could not open file channel'
}
