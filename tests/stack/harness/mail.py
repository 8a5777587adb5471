"""A real SMTP server on loopback, which keeps what it takes and can be told to refuse."""

import socket
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

USER, PASSWORD = "alerts@agency.test", "p@ss/w%rd #1"


class Mailbox:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.messages = []
        # Replies to RCPT, by recipient.
        self.refusals = {}

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        message.recipients = envelope.rcpt_tos
        self.messages.append(message)
        return "250 OK"

    def take(self):
        taken, self.messages = self.messages, []
        return taken


def authenticate(_server, _session, _envelope, _mechanism, login):
    return AuthResult(success=(login.login, login.password) == (USER.encode(), PASSWORD.encode()), handled=False)


@contextmanager
def serving(**options):
    """`options` go to aiosmtpd's controller."""
    mailbox = Mailbox()
    options = {"authenticator": authenticate, "auth_require_tls": False, **options}
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, server_hostname="mail.test", **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
