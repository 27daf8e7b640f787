"""A scratch PostgreSQL cluster, for the tests and the load benchmark."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def find_programs():
    """The folder that holds PostgreSQL's server programs, if it is installed."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


@contextmanager
def cluster(programs, *, durable=False):
    """Start a cluster on a private socket. Yields a function that makes an empty database's URL."""
    import psycopg

    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="crowdtally-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-A", "trust", "-U", "tester", "-E", "UTF8", "--locale=C")
        options = f"-k {folder} -c listen_addresses= -c fsync={'on' if durable else 'off'}"
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", options)
        numbers = itertools.count()

        def new_database(template="template1"):
            name = f"campaign{next(numbers)}"
            with psycopg.connect(host=folder, user="tester", dbname="postgres") as admin:
                admin.autocommit = True
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
            return f"postgresql://tester@/{name}?host={folder}"

        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
