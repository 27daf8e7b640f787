"""A stand-in for Prolific on a loopback port, written from its API reference.

Like the real service, it pays a batch of bonuses again each time that it is asked to. Its list of
submissions holds only the fields that the reference promises, which leave out the bonuses.
"""

import json
import re
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "not-a-real-token"
COMPLETED_AT = datetime(2027, 1, 4, 12, tzinfo=UTC)
STUDY_FIELDS = {
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "completion_codes",
    "total_available_places",
    "estimated_completion_time",
    "reward",
}


class Refused(Exception):
    pass


class FakeProlific(ThreadingHTTPServer):
    """`faults` maps a route's name to what goes wrong with its next requests, in order.

    A fault is a status to answer with, "silence" (no answer), "lost" (it acts, and then gives no
    answer), "lost 500" (it acts, and then fails), a function to call before acting, or None.

    `shows_bonuses` is False while payments are on their way. `says_of_bonuses`, if it is set,
    stands in every submission in place of its bonuses.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1/"
        study = {"id": "study1", "name": "A", "reward": 400.0, "total_available_places": 3}
        self.studies = {"study1": study | {"status": "ACTIVE"}}
        self.currency, self.page_size, self.retry_after = "USD", 2, "0"
        self.submissions, self.batches, self.batch_studies, self.faults = [], {}, {}, {}
        self.calls, self.rewards, self.received = Counter(), Counter(), Counter()
        self.shows_bonuses, self.says_of_bonuses = True, None
        self.links_to, self.tax = self.url, 0
        self.closing = threading.Event()

    def submit(self, participant, status="AWAITING REVIEW", seconds=600, **fields):
        submission = {
            "id": f"s-{participant}",
            "study_id": "study1",
            "participant_id": participant,
            "status": status,
            "started_at": (COMPLETED_AT - timedelta(seconds=seconds or 0)).isoformat(),
            "completed_at": seconds and COMPLETED_AT.isoformat(),
            "study_code": "DONE",
            "return_requested": None,
            "bonus_payments": [],
        }
        self.submissions.append(submission | fields)

    def of_study(self, study):
        if study not in self.studies:
            raise Refused(404, "Not found")
        return [submission for submission in self.submissions if submission["study_id"] == study]

    def find(self, submission):
        return next(own for own in self.submissions if own["id"] == submission)

    def create_study(self, body):
        if missing := STUDY_FIELDS - body.keys():
            raise Refused(400, f"Required: {sorted(missing)}")
        study = body | {"id": f"study{len(self.studies) + 1}", "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return 201, study | {"currency_code": self.currency}

    def get_study(self, query, study):
        if study not in self.studies:
            raise Refused(404, "Not found")
        return 200, self.studies[study] | {"currency_code": self.currency}

    def get_cost(self, query, study):
        submissions, fields = self.of_study(study), self.studies[study]
        approved = sum(submission["status"] == "APPROVED" for submission in submissions)
        places = fields["total_available_places"] if query["is_projected"] == "true" else approved
        bonuses = sum(sum(submission["bonus_payments"]) for submission in submissions)
        rewards = self.charge(places * fields["reward"])
        return 200, {"rewards": rewards, "bonuses": self.charge(bonuses) if bonuses else None}

    def charge(self, cents):
        parts = {"rewards": cents, "fees": cents / 3, "tax": cents / 3 * self.tax}
        return {name: {"amount": x, "currency": self.currency} for name, x in parts.items()}

    def list_submissions(self, query):
        hidden = ("study_id", "bonus_payments")
        every = self.of_study(query["study"])
        listed = [{k: v for k, v in own.items() if k not in hidden} for own in every]
        return self.page_of("submissions", listed, query)

    def list_studies(self, query):
        listed = [
            {k: study[k] for k in ("id", "name", "status")} for study in self.studies.values()
        ]
        return self.page_of("studies", listed, query)

    def page_of(self, what, every, query):
        number, size = int(query["page"]), min(int(query["page_size"]), self.page_size)
        page = every[(number - 1) * size : number * size]
        if number > 1 and not page:
            raise Refused(404, "Invalid page")
        reply = {"results": page}
        if self.links_to:
            onward = f"{self.links_to}{what}/?{urlencode(query | {'page': number + 1})}"
            reply["_links"] = {"next": {"href": onward if every[number * size :] else None}}
            reply["meta"] = {"count": len(every)}
        return 200, reply

    def get_submission(self, query, submission):
        own = self.find(submission)
        reply = {name: own[name] for name in ("id", "study_id", "status", "started_at")}
        if self.says_of_bonuses is not None:
            return 200, reply | self.says_of_bonuses
        return 200, reply | {"bonus_payments": own["bonus_payments"] if self.shows_bonuses else []}

    def approve(self, body):
        for submission in map(self.find, body["submission_ids"]):
            if submission["status"] == "AWAITING REVIEW":
                self.transition({"action": "APPROVE"}, submission["id"])
        return 200, "Bulk approve in progress"

    def transition(self, body, submission):
        own = self.find(submission)
        if body["action"] == "APPROVE" and own["status"] != "APPROVED":
            own["status"] = "APPROVED"
            self.rewards[own["participant_id"]] += 1
        return 200, {"id": submission, "status": own["status"]}

    def quote(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        known = {submission["participant_id"] for submission in self.of_study(body["study_id"])}
        if len(lines) > 200 or not {participant for participant, _ in lines} <= known:
            raise Refused(400, "Too many lines, or somebody who is not in the study")
        name = f"batch{len(self.batches) + 1}"
        self.batches[name] = {participant: int(Decimal(x) * 100) for participant, x in lines}
        self.batch_studies[name] = body["study_id"]
        amount = sum(self.batches[name].values())
        fees = amount / 3
        return 201, {"id": name, "amount": amount, "fees": fees, "total_amount": amount + fees}

    def pay(self, body, batch):
        submissions = self.of_study(self.batch_studies[batch])
        first = {own["participant_id"]: own for own in reversed(submissions)}
        for participant, cents in self.batches[batch].items():
            self.received[participant] += cents
            first[participant]["bonus_payments"].append(cents)
        return 202, None


ROUTES = {
    "POST /api/v1/studies/": "create_study",
    "GET /api/v1/studies/": "list_studies",
    r"GET /api/v1/studies/(\w+)/": "get_study",
    r"GET /api/v1/studies/(\w+)/cost/": "get_cost",
    "GET /api/v1/submissions/": "list_submissions",
    r"GET /api/v1/submissions/([\w-]+)/": "get_submission",
    r"POST /api/v1/submissions/([\w-]+)/transition/": "transition",
    "POST /api/v1/submissions/bulk-approve/": "approve",
    "POST /api/v1/submissions/bonus-payments/": "quote",
    r"POST /api/v1/bulk-bonus-payments/(\w+)/pay/": "pay",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if (given := self.headers["Authorization"]) != f"Token {TOKEN}":
            return self.answer(401, {"error": {"detail": f"Invalid header: {given}"}})
        matches = ((re.fullmatch(r, f"{self.command} {url.path}"), n) for r, n in ROUTES.items())
        match, name = next(pair for pair in matches if pair[0])
        fake.calls[name] += 1
        fault = fake.faults[name].pop(0) if fake.faults.get(name) else None
        if isinstance(fault, int):
            return self.answer(fault, {"error": {"status": fault}})
        if callable(fault):
            fault = fault()
        if fault != "silence":
            try:
                given = json.loads(body) if body else dict(parse_qsl(url.query))
                status, reply = getattr(fake, name)(given, *match.groups())
            except Refused as refusal:
                status, reply = refusal.args[0], {"error": {"detail": refusal.args[1]}}
        if fault in ("silence", "lost"):
            return fake.closing.wait(30)
        return self.answer(500 if fault == "lost 500" else status, reply)

    do_GET = do_POST

    def answer(self, status, reply):
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if status == 429:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
