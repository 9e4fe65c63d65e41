// check-github.mjs FOLDER: fails unless each API call in the log on stdin fits GitHub's published
// descriptions in FOLDER, and prints the operations that were called.
import fs from "node:fs";
import { createRequire } from "node:module";

const folder = process.argv[2];
const require = createRequire(`${folder}/`);
const { buildClientSchema, getVariableValues, parse, validate } = require("graphql");
const ajv = new (require("ajv"))({ strict: false, logger: false, validateSchema: false });
const read = (name) => JSON.parse(fs.readFileSync(`${folder}/${name}`));
const rest = read("rest.json");
const graph = buildClientSchema(read("node_modules/@octokit/graphql-schema/schema.json"));

const resolve = (item) => item.$ref?.split("/").slice(1).reduce((at, key) => at[key], rest) ?? item;

function check(schema, value) {
	if (!ajv.validate(schema, value)) throw new Error(ajv.errorsText());
}

function checkGraphql({ query, variables }) {
	const document = parse(query);
	const [fault] = [
		...validate(graph, document),
		...(getVariableValues(graph, document.definitions[0].variableDefinitions, variables).errors ?? []),
	];
	if (fault) throw fault;
	return `graphql/${document.definitions[0].operation}`;
}

// The description allows any other key, but GitHub would pass over it.
function checkRest(method, url, body) {
	const path = url.pathname.replace("/api/v3", "");
	const fits = (template) => new RegExp(`^${template.replace(/\{.*?\}/g, "[^/]+")}$`).test(path);
	const operation = rest.paths[Object.keys(rest.paths).find(fits)]?.[method.toLowerCase()];
	if (!operation) throw new Error("no such operation");
	for (const [name, value] of url.searchParams) {
		const parameter = operation.parameters.map(resolve).find((each) => each.in === "query" && each.name === name);
		if (!parameter) throw new Error(`no parameter ${name}`);
		check(parameter.schema, parameter.schema.type === "integer" ? Number(value) : value);
	}
	if (body) {
		const schema = operation.requestBody.content["application/json"].schema;
		check({ ...(schema.oneOf?.[0] ?? schema), additionalProperties: false }, body);
	}
	return operation.operationId;
}

const called = new Set();
for (const line of fs.readFileSync(0, "utf8").trim().split("\n")) {
	const { method, path, body } = JSON.parse(line);
	try {
		if (path === "/api/graphql") called.add(checkGraphql(body));
		else if (path.startsWith("/api/")) called.add(checkRest(method, new URL(path, "http://localhost"), body));
	} catch (fault) {
		console.error(`${method} ${path}: ${fault.message}`);
		process.exit(1);
	}
}
console.log([...called].sort().join("\n"));
