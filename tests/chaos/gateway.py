"""Stores the plan's files and announces them."""

import hashlib
import json
import time

from tests.chaos.checker import Sent

_SECONDS_APART = 0.25


class Gateway:
    def __init__(self, deployment, s3):
        self.sent = {}
        self.files = {}
        self.announced = 0
        self._deployment = deployment
        self._s3 = s3
        self._events = {}
        self.inbox = deployment.inbox
        """Where the folder is now. Events name the place where it belongs."""

    def announce(self, arrivals):
        producer, topic = self._deployment.producer, self._deployment.topic("arrivals")
        for file, partition in arrivals:
            if file.name not in self._events:
                self._events[file.name] = json.dumps(self._store(file))
                time.sleep(_SECONDS_APART)
            producer.produce(topic, self._events[file.name], partition=partition)
            producer.poll(0)
            self.announced += 1

    def _store(self, file):
        self.files[file.name] = file
        self.sent[file.name] = Sent(file.amounts(), file.truncated)
        content, event = file.content(), {"carrier": file.carrier, "audit_trace_id": file.name}
        if file.in_s3:
            return event | self._s3.put(self._deployment.prefix, file.name, content)
        (self.inbox / file.name).write_bytes(content)
        if file.invoices % 2:  # With a hash, a duplicate is known without a fetch.
            event["sha256"] = hashlib.sha256(content).hexdigest()
        return event | {"uri": (self._deployment.inbox / file.name).as_uri()}
