"""A stand-in for Hugging Face, with empty caches."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants

PATH = re.compile(r"(/api/models)?/([^/]+/[^/]+)(?:/(\w+)/([^/]+)/?(.*))?")


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def commit_of(name):
    return hashlib.sha1(name.encode()).hexdigest()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        is_api, repository, action, revision, file = PATH.match(urlsplit(self.path).path).groups()
        stored = self.server.repositories
        name = repository if revision in (None, "main") else f"{repository}@{revision}"
        name = next((other for other in stored if commit_of(other) == revision), name)
        absence = (404, "RevisionNotFound" if repository in stored else "RepoNotFound")
        status, code = self.server.refusal or ((200, "") if name in stored else absence)
        if code == "GatedRepo" and is_api:  # its listing is public
            status = 200
        headers = {"X-Repo-Commit": commit_of(name)}
        if status != 200:
            headers, body = {"X-Error-Code": code}, b""
        elif action == "tree":
            listed = stored[name].items()
            tree = [
                {"type": "file", "path": n, "size": len(c), "oid": blob_id(c)} for n, c in listed
            ]
            body = json.dumps(tree).encode()
        elif is_api:
            body = json.dumps({"id": repository, "sha": commit_of(name)}).encode()
        else:
            body = stored[name][file]
            headers["ETag"] = blob_id(body)
            self.server.downloads.add(f"{name}/{file}")
        self.send_response(status)
        for header, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


@contextmanager
def hub_stand_in(folder):
    """It serves `repositories`, whose keys are `owner/name` or `owner/name@revision`."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        server.repositories, server.downloads, server.refusal = {}, set(), None
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        patch.setattr(constants, "ENDPOINT", url)
        patch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        patch.setenv("PLAIT_CACHE", str(folder / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
