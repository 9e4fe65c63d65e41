#!/usr/bin/env bats
# The stated limits of the proxy and the gateway, and IPv6.
# shellcheck disable=SC2016

load ../helpers
load ../support/servers

setup() {
	isolate
	new_repo
	need curl
}

# attempt: runs the Python on stdin as an executor; what it printed is in $output.
attempt() {
	cat - >role.py
	echo 'roles: {executor: {run: python3 role.py >out, model: m}}' >.git-agent.yml
	commit_all
	run -0 git agent run task -q --trust --provider anthropic --llm-url "$MODEL_URL" --timeout 60s
	output=$(git show "$(field .commit):out")
}

@test "the 513th connection waits until one of the others ends" {
	start_model '[]'
	attempt <<-'EOF'
		import os, select, socket
		gateway = "127.0.0.1", os.environ["ANTHROPIC_BASE_URL"].split(":")[2]
		held = [socket.create_connection(gateway) for _ in range(513)]
		def is_answered(connection, seconds):
		    return bool(select.select([connection], [], [], seconds)[0])
		for connection in held[-2:]:
		    connection.sendall(b"POST /v1/messages HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n")
		print(is_answered(held[-2], 20), is_answered(held[-1], 0.5))
		held[0].close()
		print(is_answered(held[-1], 20))
	EOF
	assert_equal "$output" $'True False\nTrue'
}

@test "the 33rd model call waits until one of the others ends, and all are counted" {
	start_model '[{"text": "hi", "repeat": true}]'
	attempt <<-'EOF'
		import os, select, socket
		gateway = "127.0.0.1", os.environ["ANTHROPIC_BASE_URL"].split(":")[2]
		calls, begun = [], 0
		for seconds in [20] * 32 + [0.5]:
		    calls.append(call := socket.create_connection(gateway))
		    call.sendall(b"POST /v1/messages HTTP/1.1\r\nContent-Length: 2\r\n"
		                 b"Expect: 100-continue\r\nConnection: close\r\n\r\n")
		    begun += len(select.select([call], [], [], seconds)[0])
		for call in calls:
		    call.sendall(b"{}")
		print(begun, sum(b"200 OK" in call.makefile("rb").read() for call in calls))
	EOF
	assert_equal "$output" "32 33"
	assert_equal "$(field .usage.output_tokens)" 660
}

@test "a model request is forwarded up to its limits, and refused past them" {
	start_model '[{"text": "hi", "repeat": true}]'
	attempt <<-'EOF'
		import http.client, os
		def call(body):
		    gateway = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].split("/")[2])
		    gateway.request("POST", "/v1/messages", body)
		    reply = gateway.getresponse()
		    print(reply.status, reply.read().partition(b"git agent: ")[2][:-3].decode())
		def text(size):
		    return b'{"a":"' + b"," * (size - 8) + b'"}'
		def values(count):
		    return b'{"a":[' + b"0," * (count - 2) + b"0]}"
		call(text(32 << 20))
		call(text((32 << 20) + 1))
		call(iter([text((32 << 20) + 1)]))
		call(values(250000))
		call(values(250001))
	EOF
	assert_equal "$output" "$(printf '%s\n' '200 ' '400 the request is larger than 32 MiB'{,} \
		'200 ' '400 the request has more than 250000 JSON values')"
	assert_equal "$(wc -l <"$MODEL/requests")" 2
}

# In a network of its own, whose loopback also has an address that looks public.
in_ipv6_network() {
	export -f start_server start_web
	SERVERS_SOURCE=$SERVERS_SOURCE unshare --net bash -ec 'ip link set lo up
		ip address add 2003::1/128 dev lo nodad
		SERVE_ON=:: start_web
		eval "$1"' - "$1"
}

@test "IPv6 addresses are dialled where a rule names them, and this machine's are not public" {
	need ip
	((EUID == 0)) || skip "only root can make a network"
	cat >try.sh <<-'EOF'
		for host in '[::1]' '[2003::1]' '[2003:0::1]'; do
			curl -s -o /dev/null -w '%{http_code} ' --noproxy '' "http://$host:$1/"
			curl -sp -o /dev/null -w '%{http_connect} ' --noproxy '' "http://$host:$1/"
		done
		true
	EOF
	commit_all
	in_ipv6_network 'git agent run task -q --executor "sh try.sh $WEB_PORT >out" \
		--allow-domain "[::1]:$WEB_PORT" --allow-domain "[2003::1]"'
	assert_equal "$(git show "$(field .commit):out")" "200 200 200 200 200 200 "

	in_ipv6_network 'git agent run task -q --executor "sh try.sh $WEB_PORT >out" --allow-domain "*"
		test ! -s "$WEB/connections"'
	assert_equal "$(git show "$(field .commit):out")" "403 403 403 403 403 403 "
}
