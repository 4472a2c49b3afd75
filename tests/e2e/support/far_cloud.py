"""The AWS emulator at a distance, with services that limit their callers."""

import io
import re
import threading
import time
from collections import Counter

from cloud import Cloud, action_of

TOO_MANY = b'{"__type": "ThrottlingException", "message": "Rate exceeded"}'
TOO_MANY_QUERIES = (
    b"<ErrorResponse><Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>"
)
PATIENCE_SECONDS = 60


class FarCloud(Cloud):
    """Near, until `recede`. From then on nothing may change, since each answer is remembered: moto's own work would
    otherwise be most of the time."""

    def __init__(self):
        self._lock = threading.Condition()
        super().__init__()

    def reset(self):
        super().reset()
        self._answers = {}
        self.approach()

    def approach(self):
        self._latencies = None

    def recede(self, latencies, limits, gathers=0):
        """Seconds for each call, and calls a second, by the name that a service signs with. The services with a latency
        answer nothing until `gathers` calls are open, so that they overlap however slow the machine is."""
        self._latencies, self._limits, self._gathers = latencies, limits, gathers
        self.to_refuse = Counter()
        self._buckets = {service: (rate, time.monotonic()) for service, rate in limits.items()}
        self.served, self.refused, self.widest, self._open = Counter(), Counter(), Counter(), Counter()

    def _admits(self, service):
        if self.to_refuse[service]:
            self.to_refuse[service] -= 1
            return False
        if service not in self._limits:
            return True
        (tokens, filled), rate, now = self._buckets[service], self._limits[service], time.monotonic()
        tokens = min(rate, tokens + (now - filled) * rate)
        self._buckets[service] = tokens - (tokens >= 1), now
        return tokens >= 1

    def _gather(self):
        self._lock.wait_for(lambda: self.widest["all"] >= self._gathers, PATIENCE_SECONDS)
        self._gathers = 0
        self._lock.notify_all()

    def _serve(self, environ, start_response):
        signed = re.search(r"Credential=engine/[^/]*/[^/]*/([^/]*)/", environ.get("HTTP_AUTHORIZATION", ""))
        if not signed or self._latencies is None:
            return super()._serve(environ, start_response)
        service, body = signed[1], environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        environ["wsgi.input"] = io.BytesIO(body)
        with self._lock:
            admitted = self._admits(service)
            (self.served if admitted else self.refused)[service] += 1
            self._open.update([service, "all"])
            self.widest |= self._open
            if service in self._latencies:
                self._gather()
        time.sleep(self._latencies.get(service, 0))
        with self._lock:
            self._open.subtract([service, "all"])
        if not admitted:
            is_json = "json" in environ["CONTENT_TYPE"]
            start_response("400 Bad Request", [("Content-Type", environ["CONTENT_TYPE"] if is_json else "text/xml")])
            return [TOO_MANY if is_json else TOO_MANY_QUERIES]
        key = action_of(environ, body), body
        if key not in self._answers:
            head = []
            reply = list(self._moto(environ, lambda *started: head.extend(started[:2])))
            self._answers[key] = head, reply
        head, reply = self._answers[key]
        start_response(*head)
        return reply
