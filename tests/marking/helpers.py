"""A window of the marking page, without a browser."""

import secrets

from jinja2 import BytecodeCache

from pipegrade.marking.app import create_app
from pipegrade.marking.live import LiveGrades, handle

TOKEN = "the-token"


class CompiledTemplates(BytecodeCache):
    """Each new server would compile the templates again, which takes longer than most tests."""

    def __init__(self):
        self.code = {}

    def load_bytecode(self, bucket):
        bucket.code = self.code.get(bucket.key)

    def dump_bytecode(self, bucket):
        self.code[bucket.key] = bucket.code


COMPILED_TEMPLATES = CompiledTemplates()


class Window:
    """Each has a server of its own, as two TAs on a shared folder would."""

    def __init__(self, out):
        self.live = LiveGrades(out)
        app = create_app(self.live, TOKEN)
        app.jinja_env.bytecode_cache = COMPILED_TEMPLATES
        self.client = app.test_client()
        self.client.environ_base["HTTP_X_TOKEN"] = TOKEN
        self.name, self.seen = secrets.token_hex(4), len(self.live.grades.record.log.steps)

    def look(self, **place):
        answer = self.client.get("/view", query_string={"window": self.name, **place}).json
        self.seen = answer["seen"]
        return answer["html"]

    def enter(self, owner, question, action="mark", scope="group", **fields):
        entry = {
            "action": action,
            "owners": [owner if scope == "rubric" else handle(owner)],
            "question": question,
            "scope": scope,
            "seen": self.seen,
        }
        answer = self.client.post(f"/entries?window={self.name}", json=entry | fields)
        self.seen = answer.json.get("seen", self.seen)
        return answer

    def undo(self):
        return self.enter("", "", "undo")
