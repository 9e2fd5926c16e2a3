"""Where ML Metadata keeps lineage and the cache."""

from typing import Any, Literal

from pydantic import Field, model_validator

from widedeep.spec.section import Section, mistake

PASSWORD_VARIABLES = {"mysql": "MYSQL_PWD", "postgresql": "PGPASSWORD"}
"""The drivers read these themselves, so no password passes through this program."""

_PORTS = {"mysql": 3306, "postgresql": 5432}
_NO_PASSWORD = "a password never goes in the spec. Put it in MYSQL_PWD or PGPASSWORD in the environment."


class Metadata(Section):
    """Where ML Metadata keeps lineage and the cache."""

    kind: Literal["sqlite", "mysql", "postgresql"] = "sqlite"
    """SQLite is a file in the work folder. A server's password comes from `MYSQL_PWD` or `PGPASSWORD`."""
    host: str | None = Field(None, pattern=r"^[\w.:-]+$")
    """The server's name or address."""
    port: int | None = Field(None, ge=1, le=65535)
    """By default 3306 for MySQL and 5432 for PostgreSQL."""
    database: str | None = Field(None, pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    """Lower-case letters, digits and `_`. It is created if it is missing and the user may do so."""
    user: str | None = Field(None, pattern=r"^[\w.@-]+$")
    """The user on the server."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        # Checked here because the usual messages repeat the value, and a URL may hold a password.
        if not isinstance(value, dict | Metadata | None) or "://" in str(value):
            raise mistake(f"give the keys kind, host, port, database and user, and no URL; {_NO_PASSWORD}")
        if isinstance(value, dict) and "password" in value:
            raise mistake(_NO_PASSWORD, "password")
        return value

    @model_validator(mode="after")
    def _names_a_whole_server_or_none(self) -> "Metadata":
        for key in ("host", "port", "database", "user"):
            if self.kind == "sqlite" and getattr(self, key):
                raise mistake("this key is for a server. Add `kind: mysql` or `kind: postgresql`.", key)
            if self.kind != "sqlite" and key != "port" and not getattr(self, key):
                raise mistake(f"this key is required with `kind: {self.kind}`.", key)
        return self

    @property
    def address(self) -> tuple[str, int]:
        """Of a server."""
        return str(self.host), self.port or _PORTS[self.kind]
