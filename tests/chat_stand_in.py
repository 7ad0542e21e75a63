"""A chat endpoint on loopback. Its replies have the shape of those of llama.cpp's server."""

import contextlib
import http.server
import json
import threading

SLOTS = dict.fromkeys(("A", "C", "A_part", "C_part", "X"), "")
ANSWER = {
    "explanation": "The speaker insults a rival. That does not answer the point.",
    "passages": [],
    "type": "ad_hominem",
    "effect": "none",
    "slots": SLOTS,
    "score": 80,
}


def completion(content):
    message = {"role": "assistant", "content": content}
    return 200, {
        "choices": [{"finish_reason": "stop", "index": 0, "message": message}],
        "object": "chat.completion",
        "usage": {"completion_tokens": 50, "prompt_tokens": 900, "total_tokens": 950},
    }


def answer(**changed):
    return completion(json.dumps(ANSWER | changed))


def refusal(status, message):
    return status, {"error": {"code": status, "message": message, "type": "invalid_request_error"}}


class StandIn(http.server.ThreadingHTTPServer):
    """`reply` takes a request's body and gives a status and a body, or `None` to stall."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda _: answer()
        self.asked, self.closing = [], threading.Event()

    @property
    def records(self):
        return [json.loads(body["messages"][1]["content"]) for _, _, body in self.asked]


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers, body))
        if (reply := self.server.reply(body)) is None:
            self.server.closing.wait()
            return
        status, sent = reply
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write((sent if isinstance(sent, str) else json.dumps(sent)).encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def standing_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
