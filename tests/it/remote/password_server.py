"""An SFTP server on loopback that takes a password, which OpenSSH's does only for a system account."""

import asyncio
import sys
from pathlib import Path

import asyncssh


class Login(asyncssh.SSHServer):
    def __init__(self, offers: Path) -> None:
        self.offers = offers

    def password_auth_supported(self) -> bool:
        return True

    def validate_password(self, username: str, password: str) -> bool:
        (self.offers / f"offered-by-{username}").write_text(password, encoding="utf-8")
        return password == "sftp-secret $HOME 'é\" %s"


async def serve(port: int, work: Path) -> None:
    server = await asyncssh.listen(
        "127.0.0.1",
        port,
        server_factory=lambda: Login(work),
        server_host_keys=[work / "server/host"],
        sftp_factory=True,
        gss_host=None,
    )
    await server.wait_closed()


asyncio.run(serve(int(sys.argv[1]), Path(sys.argv[2])))
