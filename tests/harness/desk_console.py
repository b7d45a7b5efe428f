"""The console's real pages over an index that a `Desk` fills, without Kafka."""

import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import uvicorn

from freightfeed.clock import Clock
from freightfeed.console.index import Index
from freightfeed.console.mappings import Mappings
from freightfeed.console.pages import Pages
from freightfeed.console.queries import Queries
from freightfeed.console.server import address_of, listen, make_app
from freightfeed.delivery.explaining.backlog import Backlog, Pile
from freightfeed.mapping.registry import Registry
from tests.harness.console import Client
from tests.harness.desk import Desk
from tests.harness.programs import CHECKOUT


class DeskConsole(Client):
    """Has the carrier DEMO."""

    def __init__(self, folder):
        self.folder = folder
        self._resources = ExitStack()
        for name in ("inbox", "carriers"):
            (folder / name).mkdir()
        self.index = self._resources.enter_context(closing(Index()))
        self.desk = self._resources.enter_context(closing(Desk(folder / "inbox", self._take)))
        self.mappings = Mappings(folder)
        self.deploy(DEMO=(CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml").read_text())

    def __enter__(self):
        state = {"failure": None, "problem": None, "unreadable": 0, "has_caught_up": True}
        backlog = Backlog(replicas=1, unrouted=Pile())
        follower = SimpleNamespace(is_current=True, backlog=backlog, **state)
        app = make_app(Pages(Queries(self.index), follower, self.mappings, Clock()), (), "freight")
        listener = self._resources.enter_context(listen("127.0.0.1", 0))
        self.url = address_of(listener).rstrip("/")
        self._server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()
        self._resources.close()

    def deploy(self, **texts):
        """Give mappings to the service and the console, and wait until both have them."""
        for carrier, text in texts.items():
            (self.folder / f"carriers/{carrier}.yaml").write_text(text)
        self.desk.carriers = Registry(self.folder).each_carrier()
        self.mappings.refresh(patience=None)

    def page_of(self, delivery):
        return self.get(f"/deliveries/{delivery.delivery_id}")

    def _take(self, effect):
        with self.index.lock:
            for key, value in effect.writes.items():
                self.index.take_state(0, key, value and value.model_dump_json().encode())
            for topic, _, record in effect.events():
                if topic == "deliveries":
                    self.index.take_delivery(record)
                elif topic == "shape-changes":
                    self.index.take_changes(record)
