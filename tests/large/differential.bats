#!/usr/bin/env bats
# For seeded random edits, the verdict is that of a fresh clone, set up and checked.
# TEST_SEED and TEST_EDITS choose other edits and more of them.
# shellcheck disable=SC2016

load ../helpers
load ../projects

setup() {
	isolate
}

passes_in_fresh_clone() (
	local clone=$BATS_TEST_TMPDIR/clone
	rm -rf "$clone"
	git clone -q -s -n . "$clone" && cd "$clone" && git checkout -q "$1" && sh -c "$SETUP" && sh -c "$CHECK"
)

# compare SUFFIX EDIT...: an accepted change becomes the next base. N is a new number each time.
compare() {
	local suffix=$1 edits=("${@:2}") n edit commit wanted seen=
	sh -c "$FIX"
	commit_all
	RANDOM=${TEST_SEED:-1}
	for ((n = 0; n < ${TEST_EDITS:-6}; n++)); do
		edit="N=$n; echo \$N >>README; ${edits[RANDOM % ${#edits[@]}]}"
		((RANDOM % 2)) || edit+="; ${edits[RANDOM % ${#edits[@]}]}"
		((RANDOM % 3)) || edit+="; for f in \$(git ls-files '*calc.$suffix'); do echo >>\$f; done"
		echo "edit: $edit"
		attempt "$edit; true"
		commit=$(field '.candidates[0].commit')
		passes_in_fresh_clone "$commit" >"$HOME/log" 2>&1 && wanted=accepted || wanted=failed-gate
		expect $wanted || { cat "$HOME/log" && return 1; }
		[[ $wanted != accepted ]] || git reset -q --hard "$commit"
		seen+=" $wanted"
	done
	assert_contains "$seen" accepted
	assert_contains "$seen" failed-gate
}

@test "make" {
	make_project
	compare c 'echo "int n$N;" >>src/util.c' 'sed -i "s/return a;/return -a;/" src/util.c' \
		'sed -i "s/ZERO 0/ZERO 1/" src/calc.h' 'echo "#define N$N" >>src/calc.h' \
		'rm src/util.c' 'rm src/spare.c' 'rm src/spare.c; sed -i "s, src/spare.o,," Makefile' \
		'echo "int f$N;" >src/f$N.c; sed -i "s,^OBJS =,& src/f$N.o," Makefile
			echo "extern int f$N; int *p$N = &f$N;" >>src/calc.c' \
		'sed -i "s/-MMD/& -Dreturn=return-/" Makefile' 'sed -i "s/-MMD/& -O1/" Makefile'
}

@test "npm" {
	npm_project
	compare js 'echo "// $N" >>src/util.js' 'sed -i "s/a + req/-&/" src/util.js' \
		'rm src/util.js' 'rm src/spare.js' 'rm package-lock.json' \
		"$LOCK $PACKAGES/dep-"{2,3}.tgz 'npm pkg delete dependencies.dep; '"$LOCK" \
		"$LOCK $PACKAGES/extra-1.tgz; echo 'require(\"extra\");' >>src/calc.js" \
		'npm pkg set version=1.0.$N'
}

@test "Python" {
	python_project
	compare py 'echo "# $N" >>util.py' 'sed -i "s/a + dep/-&/" util.py' 'rm util.py' 'rm spare.py' \
		'sed -i s/dep==./dep=='{2,3}'/ requirements.txt' 'sed -i /dep/d requirements.txt' \
		'echo extra >>requirements.txt; echo "import extra" >>calc.py' \
		'echo "OFFSET = 1" >dep.py' 'echo "# $N" >>pyproject.toml'
}

@test "Cargo" {
	cargo_project
	compare rs 'echo "// $N" >>src/util.rs' 'sed -i "s/a + dep/-&/" src/util.rs' 'rm src/spare.rs' \
		'rm src/spare.rs; sed -i "/mod spare/d" src/lib.rs' 'rm Cargo.lock' \
		'sed -i "s/^dep = .*/dep = \"'{2,3}'\"/" Cargo.toml; '"$LOCK" \
		"grep -q extra Cargo.toml || echo 'extra = \"1\"' >>Cargo.toml; $LOCK; echo 'pub use extra::*;' >>src/lib.rs" \
		'echo >src/f$N.rs; sed -i "1i mod f$N;" src/lib.rs'
}

@test "Go" {
	go_project
	compare go 'echo "// $N" >>util.go' 'sed -i "s/a + dep/-&/" util.go' 'rm util.go' 'rm spare.go' \
		'rm go.sum' 'sed -i "s/dep v1../dep v1.'{2,3}'/" go.mod; '"$LOCK" \
		"echo 'require example.invalid/extra v1.1.0' >>go.mod
			printf 'package calc\nimport _ \"example.invalid/extra\"\n' >f\$N.go; $LOCK" \
		'echo "package calc" >g$N.go'
}
