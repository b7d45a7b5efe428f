"""The console as a process, and a client without a browser."""

import http.client
import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

import lxml.html

from tests.harness.deployment import wait_for
from tests.harness.programs import CHECKOUT


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: str

    def find(self, xpath):
        return lxml.html.fromstring(self.body).xpath(xpath)

    def texts(self, xpath):
        return [" ".join(found.text_content().split()) for found in self.find(xpath)]

    @property
    def text(self):
        return self.texts("//main")[0]

    @property
    def commands(self):
        return [code.text for code in self.find("//*[@class='command']/code")]

    @property
    def paths(self):
        """The rows of the trees of paths and of the fill rates, each as its cells' texts."""
        rows = self.find("//*[@class='path']")
        return [[" ".join(cell.text_content().split()) for cell in row] for row in rows]

    def rows(self, table):
        """The cells' texts, of the tables that an XPath selects."""
        rows = self.find(f"{table}/tbody/tr")
        return [[" ".join(cell.text_content().split()) for cell in row] for row in rows]


class Client:
    def __init__(self, url):
        self.url = url

    def get(self, path, method="GET", **headers):
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as client:
            client.request(method, path, headers=headers)
            answer = client.getresponse()
            return Answer(answer.status, answer.headers, answer.read().decode())

    def once(self, path, text):
        """The page, when it has come to say this."""
        return wait_for(lambda: text in (page := self.get(path)).text and page)


class Console(Client):
    """Runs a command that serves the console, on a port that it picks."""

    def __init__(self, env, *arguments):
        outer = {k: v for k, v in os.environ.items() if not k.startswith("FREIGHTFEED_")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "freightfeed", *(arguments or ["console"]), "--port=0"],
            env=outer | env,
            cwd=CHECKOUT,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.output = ""

    def __enter__(self):
        for line in self.process.stdout:
            self.output += line
            if found := re.fullmatch(r"The console is at (\S+)/\n", line):
                self.url = found[1]
                return self
        raise AssertionError(f"it ended with {self.process.wait()}:\n{self.output}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)
