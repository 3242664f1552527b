"""Real Spark on loopback. One JVM serves the classic session and the Connect client."""

import os
import shutil
import socket
import sys
import warnings

import pytest


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and under CI the Spark tests may not be skipped")
    pytest.skip(reason)


def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.path.parts[-2:]:  # PySpark's own deprecations and sockets
            item.add_marker(pytest.mark.filterwarnings("ignore"))


@pytest.fixture(scope="session")
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def classic(request, port, tmp_path_factory):
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        unavailable("Spark needs Java 17 or later, which is not installed")
    with warnings.catch_warnings(action="ignore"):
        import pyspark
        from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_HOME=os.path.dirname(pyspark.__file__), SPARK_SCALA_VERSION="2.13")
    folder = tmp_path_factory.mktemp("spark")
    os.environ["SPARK_WORKER_DIR"] = str(folder / "workers")
    on_cluster = request.config.getoption("markexpr") == "cluster"
    settings = {
        "spark.master": "local-cluster[2,1,1024]" if on_cluster else "local[2,2]",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture(params=["classic", "connect"])
def spark(request, classic, port, monkeypatch):
    if request.param == "classic":
        yield classic
        return
    from pyspark.sql.connect.session import SparkSession

    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    yield session
    session.stop()
