"""Gives each test a cluster of its own."""

import os
import subprocess
from pathlib import Path

import pytest
from kubernetes import config

CRDS = Path(__file__).parent.parent / "operator" / "config"

# The server lives until this script's input ends, so it also stops when pytest is killed.
HOLD = 'echo "$KUBECONFIG"; read -r line'


@pytest.fixture
def cluster():
    """An administrator's ApiClient, for a server with the CRDs and one simulated node."""
    pinnace = os.environ.get("PINNACE", "pinnace")
    command = [pinnace, "exec", "--crds", CRDS, "--nodes", "1", "--", "/bin/sh", "-c", HOLD]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        kubeconfig = server.stdout.readline().rstrip("\n")
        if not kubeconfig:
            pytest.fail("pinnace did not start: see its standard error")
        with config.new_client_from_config(kubeconfig) as api:
            yield api
