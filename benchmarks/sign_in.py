"""300 students sign in within a minute from one address and answer, while 50 uploads have stalled."""

from app.domain.work.answers.models import Answer

from benchmarks.clients import Phone, all_at_once, field, p95_ms, print_latencies  # isort: skip

import random
import socket

import gevent

from app.domain.identity.models import User
from app.domain.work.submissions.models import CodeSubmission
from benchmarks.installation import PASSWORD, Installation, verdict

STUDENTS, STALLED, WINDOW_SECONDS = 300, 50, 60
chance = random.Random(0)


def stall(site: Installation, student: User) -> socket.socket:
    """Send the first part of an upload, and then nothing."""
    phone, connection = Phone(site, student), socket.create_connection(("127.0.0.1", site.port))
    head = (
        f"POST {site.home}/exercises/{site.items['code', 'svr'].id} HTTP/1.1\r\n"
        f"Host: localhost\r\nCookie: {phone.headers['Cookie']}\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 20000\r\n\r\n"
    )
    connection.sendall(f"{head}csrf_token={phone.token}&code=import+numpy".encode())
    return connection


def main() -> None:
    with Installation(STUDENTS) as site:
        stalled, answered = [stall(site, student) for student in site.students[:STALLED]], []

        def arrive(student: User) -> None:
            gevent.sleep(chance.uniform(0, WINDOW_SECONDS))
            phone = Phone(site)
            phone.token = field(phone.get("sign-in page", "/login").text, "csrf_token")
            if chance.random() < 0.2:
                phone.post("mistyped password", "/login", {"login": student.email, "password": "a slip"})
            phone.post("sign in", "/login", {"login": student.email, "password": PASSWORD})
            phone.token = field(phone.get("home", site.home).text, "csrf_token")
            answered.append(phone.answer("1", "Present."))

        all_at_once(arrive, site.students)
        for connection in stalled:
            connection.close()
        gevent.sleep(2)
        print_latencies()
        verdict(
            {
                "everyone got in, and their answer is stored": sum(answered) == site.count(Answer.id > 0) == STUDENTS,
                "p95 of sign-in under 1 s": p95_ms("sign in") < 1000,
                "no half upload was stored": site.count(CodeSubmission.id > 0) == 0,
            }
        )


if __name__ == "__main__":
    main()
