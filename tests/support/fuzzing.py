"""schemathesis against a live server."""

import subprocess
import sys
import tempfile

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fuzz(url, *options):
    """The finished process. Event streams are left out, since one lasts as long as its job."""
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json", "--checks", CHECKS]
    command += ["--exclude-operation-id", "follow_job", "--suppress-health-check", "all", "--warnings", "off"]
    command += ["--request-timeout", "120", "--generation-database", "none", "--no-color", *options]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
