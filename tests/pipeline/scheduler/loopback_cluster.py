"""A Ray head and two workers that contact nothing but loopback, as a program for the tests to start and steer.

It prints the head's address, obeys `kill N` and `add PYTHONPATH` on stdin, and stops its own nodes when stdin closes.
"""

import os
import sys


def main():
    # Without the first, Ray finds its own address by opening a socket towards a public name server.
    assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with the dashboard and usage statistics off, the head's API server asks the cloud metadata services where
    # it is, and reports that statistics are off. Tasks don't need it, so it is never started.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *args, **kwargs: None

    quiet = {
        "node_ip_address": "127.0.0.1",
        "include_dashboard": False,
        "include_log_monitor": False,
        "no_monitor": True,
        "num_gpus": 0,
        "resources": {"TPU": 0},  # a detected TPU would be looked up in the cloud's metadata
        "object_store_memory": 80 * 2**20,
    }
    notice_deaths_quickly = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    assert os.environ["RAY_AUTH_TOKEN"]  # or Ray would write one into the home folder
    cluster = Cluster(enable_token_auth=True)

    def add_worker(**variables):
        name = str(len(workers))
        workers.append(cluster.add_node(num_cpus=1, env_vars={"TEST_WORKER": name, **variables}, **quiet))

    workers = []
    try:
        cluster.add_node(num_cpus=0, _system_config=notice_deaths_quickly, **quiet)
        add_worker()
        add_worker()
        print(cluster.address, flush=True)
        for line in sys.stdin:
            order, argument = line.strip().split(" ", 1)
            if order == "kill":
                cluster.remove_node(workers[int(argument)], allow_graceful=False)
            else:
                add_worker(PYTHONPATH=argument)
            print("done", flush=True)
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()
