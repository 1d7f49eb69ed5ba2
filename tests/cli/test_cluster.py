import os

import h5py
import numpy as np
import pytest
from distributed import LocalCluster, WorkerPlugin
from helpers import UNDER_WINE, map_of

from mpviewer.cli.main import main


@pytest.mark.skipif(UNDER_WINE, reason="Dask waits for ever for the coarse ticks of Windows' clock, which Wine lacks")
def test_a_cluster_gives_the_same_results_even_when_a_worker_dies(cube, tmp_path):
    died = str(tmp_path / "died")

    class DiesOnce(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "executing":
                try:
                    os.close(os.open(died, os.O_CREAT | os.O_EXCL))
                except FileExistsError:
                    return
                os._exit(1)

    (tmp_path / "in").mkdir()
    for number in range(3):
        map_of(tmp_path / f"in/{number}.map", np.roll(cube, number, 1))
    assert main(["classify", str(tmp_path / "in"), "--out", str(tmp_path / "here")]) == 0
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, cluster.get_client() as client:
        client.register_plugin(DiesOnce())
        arguments = ["classify", str(tmp_path / "in"), "--out", str(tmp_path / "there")]
        assert main([*arguments, "--scheduler", cluster.scheduler_address]) == 0
    assert (tmp_path / "died").exists()
    assert (tmp_path / "here/all_particles.csv").read_bytes() == (tmp_path / "there/all_particles.csv").read_bytes()
    with h5py.File(tmp_path / "here/2/analysis.h5") as here, h5py.File(tmp_path / "there/2/analysis.h5") as there:
        np.testing.assert_array_equal(here["uncertainty"], there["uncertainty"])
