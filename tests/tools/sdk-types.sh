#!/bin/sh
# Turns the request types of the vendors' SDKs into JSON schemas, in the folder $1.
set -eu

prefix=$1/sdk-types
packages='openai@7.83.0 @anthropic-ai/sdk@1.25.0 ts-json-schema-generator@2.10.0 ajv@8.21.0'

schema() {
	node_modules/.bin/ts-json-schema-generator --no-type-check \
		--path "node_modules/$2" --type "$3" --out "$1.json"
}

[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages" ] || exit 0
mkdir -p "$prefix"
cd "$prefix"
# shellcheck disable=SC2086 # a list of words
npm install --prefix . --no-audit --no-fund --loglevel=error $packages
schema messages @anthropic-ai/sdk/resources/messages/messages.d.ts MessageCreateParamsNonStreaming
schema completions openai/resources/chat/completions/completions.d.ts \
	ChatCompletionCreateParamsNonStreaming
schema responses openai/resources/responses/responses.d.ts ResponseCreateParamsNonStreaming
echo "$packages" >installed
