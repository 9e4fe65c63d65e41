#!/usr/bin/env python3.15
"""usage: forge-server.py FOLDER github|gitlab TOKEN

A forge with one project, team/app, kept in FOLDER/team/app.git and served by git's own HTTP
back end. Its API gives the replies that the real one documents. In FOLDER:

    requests       a line of JSON for each request
    pulls.json     the pull requests; a test may add its own
    script.json    [{method, status, body, headers?, proceed?}], each given once in place of the
                   next reply to that method; with `proceed`, the call still takes effect
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import serving

FOLDER, KIND, TOKEN = Path(sys.argv[1]), sys.argv[2], sys.argv[3]


def load(name):
    path = FOLDER / name
    return json.loads(path.read_text()) if path.exists() else []


def store(name, value):
    (FOLDER / name).write_text(json.dumps(value))


def has_branch(name):
    command = ["git", "-C", FOLDER / "team/app.git", "show-ref", "-q", f"refs/heads/{name}"]
    return subprocess.run(command, check=False).returncode == 0


class GitHub:
    project, requests, update, number = "/api/v3/repos/team/app", "/pulls", "PATCH", "number"
    unauthorized = 401, {"message": "Bad credentials"}
    credential = "Authorization", f"Bearer {TOKEN}"

    @staticmethod
    def matches(request, query):
        return request["state"] == query["state"] and query["head"] == request["head"]["label"]

    @staticmethod
    def create(body, number, others):
        def invalid(**error):
            return 422, {"message": "Validation Failed", "errors": [error]}

        for field in "head", "base":
            if not has_branch(body[field]):
                return invalid(resource="PullRequest", field=field, code="invalid")
        if len(body["body"]) > 65536:
            return invalid(message="body is too long (maximum is 65536 characters)")
        label = f"team:{body['head']}"
        if any(GitHub.matches(other, {"state": "open", "head": label}) for other in others):
            return invalid(message=f"A pull request already exists for {label}.")
        return 201, body | {
            "number": number,
            "state": "open",
            "html_url": f"https://forge.invalid/team/app/pull/{number}",
            "head": {"ref": body["head"], "label": label, "repo": {"id": 7}},
            "base": {"ref": body["base"], "repo": {"id": 7}},
        }


class GitLab:
    project, requests = "/api/v4/projects/team%2Fapp", "/merge_requests"
    update, number = "PUT", "iid"
    unauthorized = 401, {"message": "401 Unauthorized"}
    credential = "Authorization", f"Bearer {TOKEN}"

    @staticmethod
    def matches(request, query):
        return all(request[key] == query[key] for key in ("state", "source_branch"))

    @staticmethod
    def create(body, number, others):
        for other in others:
            if GitLab.matches(other, body | {"state": "opened"}) and other["source_project_id"] == 7:
                text = "Another open merge request already exists for this source branch"
                return 409, {"message": [f"{text}: !{other['iid']}"]}
        return 201, body | {
            "iid": number,
            "state": "opened",
            "web_url": f"https://forge.invalid/team/app/-/merge_requests/{number}",
            "source_project_id": 7,
            "target_project_id": 7,
        }


FORGE = {"github": GitHub, "gitlab": GitLab}[KIND]


def api(method, path, query, body):
    requests = load("pulls.json")
    listing = FORGE.project + FORGE.requests
    if (method, path) == ("GET", FORGE.project):
        return 200, {"default_branch": "main"}
    if (method, path) == ("GET", listing):
        found = [request for request in requests if FORGE.matches(request, query)]
        return 200, found if query.get("page", "1") == "1" else []
    if (method, path) == ("POST", listing):
        status, reply = FORGE.create(body, len(requests) + 1, requests)
        store("pulls.json", requests + [reply] * (status == 201))
        return status, reply
    for request in requests:
        if (method, path) == (FORGE.update, f"{listing}/{request[FORGE.number]}"):
            request.update(body)
            store("pulls.json", requests)
            return 200, request
    return 404, {"message": "Not Found"}


class Handler(serving.Handler):
    def serve_git(self, path, query, data):
        given = [value.split()[-1] for value in self.headers.get_all("Authorization", [])]
        passwords = [base64.b64decode(pair).decode().partition(":")[2] for pair in given]
        if "receive-pack" in self.path and passwords != [TOKEN]:
            return self.send_whole(401, b"", {"WWW-Authenticate": "Basic"})
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(FOLDER),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "REMOTE_USER": "test",
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        output = subprocess.check_output(["git", "http-backend"], input=data, env=env)
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ") for line in head.decode().split("\r\n"))
        return self.send_whole(200, body, headers)

    def serve_api(self, path, query, data):
        script = load("script.json")
        step = next((step for step in script if step["method"] == self.command), {})
        name, value = FORGE.credential
        status, body = FORGE.unauthorized
        if self.headers.get(name) == value and step.get("proceed", not step):
            status, body = api(self.command, path, dict(parse_qsl(query)), json.loads(data or "{}"))
        if step:
            script.remove(step)
            store("script.json", script)
            status, body = step["status"], step["body"]
        text = body if isinstance(body, str) else json.dumps(body)
        self.send_whole(status, text.encode(), step.get("headers"))

    def do_GET(self):
        path, _, query = self.path.partition("?")
        data = self.read_body()
        self.note_request(None)
        (self.serve_api if path.startswith("/api/") else self.serve_git)(path, query, data)

    do_POST = do_PUT = do_PATCH = do_GET


serving.Server(Handler, FOLDER).run()
