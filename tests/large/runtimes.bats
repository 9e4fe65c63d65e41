#!/usr/bin/env bats
# Runtimes that use a proxy only when a switch tells them to.

load ../helpers
load ../support/servers

setup() {
	isolate
	new_repo
	start_web
	PLAIN=$WEB_HOST
	start_tls_web
}

# reaches_both COMMAND SWITCH: the command prints each URL's body, and fails without its switch.
reaches_both() {
	local command="$1 http://$PLAIN/ https://$WEB_HOST/"
	commit_all
	run -0 git agent run task -q --allow-domain "$PLAIN" --allow-domain "$WEB_HOST" \
		--executor "$command >out && unset $2 && ! $command"
	assert_equal "$(git show "$(field .commit):out")" $'hello\nhello'
}

@test "Node's fetch goes through the proxy" {
	need node
	echo 'for (const url of process.argv.slice(2)) console.log(await (await fetch(url)).text())' >get.mjs
	reaches_both "NODE_EXTRA_CA_CERTS=ca.pem node get.mjs" NODE_USE_ENV_PROXY
}

@test "the JVM goes through the proxy" {
	need java javac keytool
	keytool -importcert -noprompt -file ca.pem -keystore trust -storepass secret
	cat >Get.java <<-'EOF'
		class Get {
			public static void main(String[] urls) throws Exception {
				for (String url : urls)
					System.out.println(new String(
						java.net.URI.create(url).toURL().openStream().readAllBytes()));
			}
		}
	EOF
	javac Get.java
	reaches_both "java -Djavax.net.ssl.trustStore=trust -Djavax.net.ssl.trustStorePassword=secret Get" \
		JAVA_TOOL_OPTIONS
}
