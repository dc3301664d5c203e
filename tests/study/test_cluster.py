import os
import signal
import threading
import time

import pytest

distributed = pytest.importorskip("distributed")


def test_a_study_survives_a_killed_worker(study):
    for name in ("second", "third"):
        study.add_kernel(name, f"// {name}\n" + (study.folder / "scan.c").read_text())
    study.edit(', "source-order"', "")
    study.append('schedules = 1\npipelines.swap.passes = "interchange(j,i)"')
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    killed, finished = [], threading.Event()

    def kill_a_busy_worker():
        while not killed and not finished.is_set():
            time.sleep(0.05)
            for worker in list(cluster.scheduler.workers.values()):
                if worker.processing and not killed:
                    os.kill(worker.pid, signal.SIGKILL)
                    killed.append(worker.pid)

    killer = threading.Thread(target=kill_a_busy_worker)
    with cluster:
        killer.start()
        try:
            frame = study.run(scheduler=cluster.scheduler_address).frame
        finally:
            finished.set()
            killer.join()
    assert killed
    assert frame["kernel"].nunique() == 3 and set(frame["status"]) == {"ok"}
    assert study.query("SELECT count(*) FROM batches") == [(3,)]
    assert study.query("SELECT count(*) FROM labels") == [(3,)]
    assert frame["kind"].value_counts()[["source", "schedule", "pipeline"]].tolist() == [3, 3, 3]
    assert frame["regret"].notna().all()
    assert study.run().measured == 0
