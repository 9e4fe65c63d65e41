#!/usr/bin/env -S python3.15 -B
"""A private registry for every package manager, with one package, "dep", whose value is 42.

    registry-server.py FOLDER CERTIFICATE_AND_KEY

prints its port and logs to FOLDER/requests. Below /private/ it wants the token, in any scheme:

    /private/{npm,pypi/simple,cargo/index,go,maven}/   the registries
    /private/npm/echo                                  the request's headers, packed with gzip
    /private/npm/moved?URL                             a 302

If FOLDER/files-at exists, it holds the URL that Python's and Cargo's files are said to be at.
"""

import base64
import gzip
import hashlib
import io
import json
import ssl
import sys
import tarfile
import zipfile
from urllib.parse import unquote

import serving

TOKEN = "dummy-registry-token"
GO_MOD = "module corp.example/dep\n"
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId>
<artifactId>dep</artifactId><version>1.0.0</version><packaging>pom</packaging></project>"""
METADATA = "Metadata-Version: 2.1\nName: dep\nVersion: 1.0.0\n"
WHEEL = "dep-1.0.0-py3-none-any.whl"


def tarball(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


NPM = tarball(
    {
        "package/package.json": '{"name": "dep", "version": "1.0.0"}',
        "package/index.js": "module.exports = 42",
    }
)
CRATE = tarball(
    {
        "dep-1.0.0/Cargo.toml": '[package]\nname = "dep"\nversion = "1.0.0"\nedition = "2024"',
        "dep-1.0.0/src/lib.rs": "pub const VALUE: i32 = 42;",
    }
)
FILES = {
    "npm/dep/-/dep-1.0.0.tgz": NPM,
    f"pypi/files/{WHEEL}": zipped(
        {
            "dep.py": "VALUE = 42",
            "dep-1.0.0.dist-info/METADATA": METADATA,
            "dep-1.0.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "dep-1.0.0.dist-info/RECORD": "",
        }
    ),
    "cargo/files/dep/1.0.0/download": CRATE,
    "cargo/index/3/d/dep": {
        "name": "dep",
        "vers": "1.0.0",
        "deps": [],
        "features": {},
        "cksum": hashlib.sha256(CRATE).hexdigest(),
    },
    "go/corp.example/dep/@v/list": "v1.0.0\n",
    "go/corp.example/dep/@v/v1.0.0.info": {"Version": "v1.0.0"},
    "go/corp.example/dep/@v/v1.0.0.mod": GO_MOD,
    "go/corp.example/dep/@v/v1.0.0.zip": zipped(
        {
            "corp.example/dep@v1.0.0/go.mod": GO_MOD,
            "corp.example/dep@v1.0.0/dep.go": "package dep\nconst Value = 42\n",
        }
    ),
    "maven/corp/dep/1.0.0/dep-1.0.0.pom": POM,
    "maven/corp/dep/1.0.0/dep-1.0.0.pom.sha1": hashlib.sha1(POM.encode()).hexdigest(),
}


def indexes(here, files):
    version = {
        "name": "dep",
        "version": "1.0.0",
        "dist": {
            "tarball": f"{here}/npm/dep/-/dep-1.0.0.tgz",
            "shasum": hashlib.sha1(NPM).hexdigest(),
        },
    }
    page = f'<!DOCTYPE html><a href="{files}/pypi/files/{WHEEL}">{WHEEL}</a>'
    return {
        "npm/dep": {
            "name": "dep",
            "dist-tags": {"latest": "1.0.0"},
            "versions": {"1.0.0": version},
            "time": {"1.0.0": "2020-01-01T00:00:00Z"},
        },
        "pypi/simple/dep/": page,
        "pypi/simple/pip/": page,
        "cargo/index/config.json": {
            "dl": f"{files}/cargo/files",
            "auth-required": files == here,
        },
    }


class Handler(serving.Handler):
    def has_token(self):
        given = self.headers.get("Authorization", "")
        if given.startswith("Basic "):
            given = base64.b64decode(given.removeprefix("Basic ")).decode()
        return given.endswith(TOKEN)

    def find(self, name):
        here = f"https://{self.headers['Host']}/private"
        elsewhere = self.server.folder / "files-at"
        files = elsewhere.read_text().strip() if elsewhere.exists() else here
        return (FILES | indexes(here, files)).get(name)

    def answer(self):
        path, _, query = self.path.partition("?")
        area, _, name = unquote(path)[1:].partition("/")
        if area == "private" and not self.has_token():
            return 401, b"", {"WWW-Authenticate": 'Basic realm="registry"'}
        if name == "npm/echo":
            headers = {"Content-Encoding": "gzip", "Set-Cookie": "session=1"}
            return 200, gzip.compress(str(self.headers).encode()), headers
        if name == "npm/moved":
            return 302, b"", {"Location": query}
        match self.find(name):
            case None:
                return 404, b"", {}
            case dict(value):
                headers = {"Content-Type": "application/json"}
                return 200, json.dumps(value).encode(), headers
            case str(text):
                return 200, text.encode(), {"Content-Type": "text/html"}
            case data:
                return 200, data, {}

    def do_GET(self):
        self.note_request(len(self.read_body()))
        status, body, headers = self.answer()
        self.send_head(status, {"Content-Length": len(body)} | headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET


if __name__ == "__main__":
    server = serving.Server(Handler, sys.argv[1])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(
        server.socket, server_side=True, do_handshake_on_connect=False
    )
    server.run()
