#!/usr/bin/env python3.15
"""usage: forge-server.py FOLDER github|gitlab TOKEN

A forge with the project team/app and its fork me/app, kept in FOLDER/OWNER/app.git and served by
git's own HTTP back end. Its API gives the replies that the real one documents. The users dev and
lead can write, and stranger cannot. The labels are "bot" and "Needs review". In FOLDER:

    requests       a line of JSON for each request
    pulls.json     the pull requests; a test may change them, or add its own
    comments.json  [{author, body, path?, line?, thread?, resolved?}], on whichever is asked about
    script.json    [{method, status, body, headers?, proceed?}], each given once in place of the
                   next reply to that method; with `proceed`, the call still takes effect
"""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl

import serving

FOLDER, KIND, TOKEN = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
PROJECTS = {"team": 7, "me": 8}
USERS = {"dev": 1, "lead": 2, "stranger": 3}
WRITERS = ["dev", "lead"]
LABELS = [{"id": 1, "name": "bot"}, {"id": 2, "name": "Needs review"}]
NOT_FOUND = 404, {"message": "Not Found"}
PAGE = 2


def load(name):
    path = FOLDER / name
    return json.loads(path.read_text()) if path.exists() else []


def store(name, value):
    (FOLDER / name).write_text(json.dumps(value))


def tip(owner, branch):
    command = ["git", "-C", FOLDER / owner / "app.git", "show-ref", "-s", f"refs/heads/{branch}"]
    return subprocess.run(command, check=False, capture_output=True, text=True).stdout.strip()


def comments():
    return [{"id": n, "thread": n} | each for n, each in enumerate(load("comments.json"), 1)]


def threads(notes):
    return [[note for note in notes if note["thread"] == n] for n in {c["thread"] for c in notes}]


class GitHub:
    project = r"/api/v3/repos/(\w+)/app"
    requests, number = "pulls", "number"
    unauthorized = 401, {"message": "Bad credentials"}

    @staticmethod
    def matches(request, query):
        return request["state"] == query["state"] and query["head"] == request["head"]["label"]

    @staticmethod
    def follow(request):
        if request["state"] == "open":
            request["head"]["sha"] = tip(*request["head"]["label"].split(":"))

    @staticmethod
    def create(body, owner, others):
        def invalid(**error):
            return 422, {"message": "Validation Failed", "errors": [error]}

        label = body["head"] if ":" in body["head"] else f"{owner}:{body['head']}"
        source, branch = label.split(":")
        for field, place in ("head", (source, branch)), ("base", (owner, body["base"])):
            if not tip(*place):
                return invalid(resource="PullRequest", field=field, code="invalid")
        if len(body["body"]) > 65536:
            return invalid(message="body is too long (maximum is 65536 characters)")
        if any(GitHub.matches(other, {"state": "open", "head": label}) for other in others):
            return invalid(message=f"A pull request already exists for {label}.")
        number = len(others) + 1
        return 201, body | {
            "number": number,
            "node_id": f"PR_{number}",
            "state": "open",
            "merged_at": None,
            "html_url": f"https://forge.invalid/team/app/pull/{number}",
            "head": {"ref": branch, "label": label, "repo": {"id": PROJECTS[source]}},
            "base": {"ref": body["base"], "repo": {"id": PROJECTS[owner]}},
            "labels": [],
            "reviewers": [],
            "assignees": [],
        }

    @staticmethod
    def show(note):
        reply = {"in_reply_to_id": note["thread"]} if note["thread"] != note["id"] else {}
        shown = {key: note[key] for key in ("id", "body", "path", "line") if key in note}
        return shown | reply | {"user": {"login": note["author"]}}

    @staticmethod
    def graphql(body, requests):
        [request] = [each for each in requests if each["node_id"] == body["variables"]["id"]]
        if body["query"].startswith("mutation"):
            request["draft"] = False
            return 200, {"data": {}}
        start = int(body["variables"].get("after", 0))
        nodes = [
            {
                "isResolved": first.get("resolved", False),
                "comments": {"nodes": [{"fullDatabaseId": str(first["id"])}]},
            }
            for first, *_ in threads([note for note in comments() if "path" in note])
        ]
        more = {"hasNextPage": start + 1 < len(nodes), "endCursor": str(start + 1)}
        found = {"pageInfo": more, "nodes": nodes[start : start + 1]}
        return 200, {"data": {"node": {"reviewThreads": found}}}

    @staticmethod
    def answer(method, words, _query, body, request):
        match method, *words:
            case "PATCH", "pulls", _:
                base = {"base": request["base"] | {"ref": body["base"]}} if "base" in body else {}
                request |= body | base
            case "POST", "issues", _, "labels":
                request["labels"] += body["labels"]
            case "POST", "issues", _, "assignees":
                request["assignees"] += [{"login": x} for x in body["assignees"] if x in WRITERS]
            case "POST", "pulls", _, "requested_reviewers":
                if not set(body["reviewers"]) <= set(WRITERS):
                    return 422, {"message": "Reviews may only be requested from collaborators."}
                request["reviewers"] += body["reviewers"] + body["team_reviewers"]
            case "GET", "pulls", _, "reviews":
                return 200, []
            case "GET", kind, _, "comments":
                on_lines = kind == "pulls"
                return 200, [GitHub.show(c) for c in comments() if ("path" in c) == on_lines]
            case "GET", "collaborators", name, "permission":
                return 200, {"permission": "write" if name in WRITERS else "read"}
            case _:
                return NOT_FOUND
        return 200, request


class GitLab:
    project = r"/api/v4(?:/projects/(\w+)%2Fapp)?"
    requests, number = "merge_requests", "iid"
    unauthorized = 401, {"message": "401 Unauthorized"}

    @staticmethod
    def matches(request, query):
        in_state = query["state"] in (request["state"], "all")
        return in_state and request["source_branch"] == query["source_branch"]

    @staticmethod
    def follow(request):
        if request["state"] == "opened":
            owner = "me" if request["source_project_id"] == PROJECTS["me"] else "team"
            request["sha"] = tip(owner, request["source_branch"])

    @staticmethod
    def create(body, owner, others):
        for other in others:
            same_source = other["source_project_id"] == PROJECTS[owner]
            if same_source and GitLab.matches(other, body | {"state": "opened"}):
                text = "Another open merge request already exists for this source branch"
                return 409, {"message": [f"{text}: !{other['iid']}"]}
        number = len(others) + 1
        return 201, {
            "iid": number,
            "state": "opened",
            "web_url": f"https://forge.invalid/team/app/-/merge_requests/{number}",
            "source_project_id": PROJECTS[owner],
            "target_project_id": PROJECTS[owner],
        } | body

    @staticmethod
    def show(note):
        place = {"new_path": note["path"], "new_line": note["line"]} if "path" in note else None
        return {
            "id": note["id"],
            "body": note["body"],
            "author": {"id": USERS[note["author"]], "username": note["author"]},
            "system": False,
            "resolved": comments()[note["thread"] - 1].get("resolved", False),
            "position": place,
        }

    @staticmethod
    def answer(method, words, query, body, request):
        match method, *words:
            case "PUT", "merge_requests", _:
                if body.pop("state_event", None) == "close":
                    request["state"] = "closed"
                if "add_labels" in body:
                    request["labels"] = body.pop("add_labels").split(",")
                for kind in "reviewer", "assignee":
                    if (ids := body.pop(f"{kind}_ids", None)) is not None:
                        users = [{"id": USERS[name], "username": name} for name in WRITERS]
                        request[f"{kind}s"] = [user for user in users if user["id"] in ids]
                request |= body
                return 200, request
            case "GET", "merge_requests", _, "discussions":
                return 200, [
                    {"id": f"{notes[0]['id']:040x}", "notes": [GitLab.show(n) for n in notes]}
                    for notes in threads(comments())
                ]
            case "GET", "users":
                name = query["username"]
                return 200, [{"id": USERS[name], "username": name}] if name in USERS else []
            case "GET", "members", "all", user if int(user) in map(USERS.get, WRITERS):
                return 200, {"access_level": 30}
        return NOT_FOUND


FORGE = {"github": GitHub, "gitlab": GitLab}[KIND]


def route(method, path, query, body, requests):
    if path == "/api/graphql":
        return GitHub.graphql(body, requests)
    if not (found := re.fullmatch(FORGE.project + "(/.*)?", path)):
        return NOT_FOUND
    owner, words = found[1], (found[2] or "").split("/")[1:]
    request = next((each for each in requests if [str(each[FORGE.number])] == words[1:2]), None)
    match method, *words:
        case ["GET"]:
            return 200, {"id": PROJECTS[owner], "default_branch": "main"}
        case "GET", "labels":
            return 200, LABELS
        case "GET", FORGE.requests:
            return 200, [each for each in reversed(requests) if FORGE.matches(each, query)]
        case "GET", FORGE.requests, _:
            return (200, request) if request else NOT_FOUND
        case "POST", FORGE.requests:
            status, reply = FORGE.create(body, owner, requests)
            requests += [reply] * (status == 201)
            return status, reply
    return FORGE.answer(method, words, query, body, request)


def api(method, path, query, body):
    requests = load("pulls.json")
    status, reply = route(method, path, query, body, requests)
    if requests:
        store("pulls.json", requests)
        follow()
    if isinstance(reply, list):
        reply = reply[(int(query.get("page", 1)) - 1) * PAGE :][:PAGE]
    return status, reply


def follow():
    if requests := load("pulls.json"):
        for request in requests:
            FORGE.follow(request)
        store("pulls.json", requests)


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
        if path.endswith("receive-pack"):
            follow()
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ") for line in head.decode().split("\r\n"))
        return self.send_whole(200, body, headers)

    def serve_api(self, path, query, data):
        script = load("script.json")
        step = next((step for step in script if step["method"] == self.command), {})
        status, body = FORGE.unauthorized
        if self.headers.get("Authorization") == f"Bearer {TOKEN}" and step.get("proceed", not step):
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
        is_api = path.startswith("/api/")
        self.note_request(json.loads(data) if is_api and data else None)
        (self.serve_api if is_api else self.serve_git)(path, query, data)

    do_POST = do_PUT = do_PATCH = do_GET


serving.Server(Handler, FOLDER).run()
