"""One Spark session with Apache Hudi, driven by JSON lines on standard input and output.

A request has these keys, of which only "sql" is required:

    sql       the statement to run
    settings  session settings that hold for this request alone
    zone      the time zone of the JVM and of the session for this request; UTC by default
    load      a table's folder, read afresh as the view `loaded` before the statement runs
    save      a table's folder, to which the statement's rows are appended
    options   Hudi's options for load or save
    as_text   if true, columns are named by position and values are text; arrays, maps and structs as JSON

The answer is {"columns": [...], "types": [...], "rows": [{...}], "seconds": ...} or {"error": "..."}.
The session ends with its input.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession, functions

NESTED_TYPES = ("array", "map", "struct")
ROW_FORMAT = {
    "ignoreNullFields": "false",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", help="Hudi's release, such as 1.0.2")
    parser.add_argument("--cores", type=int, default=1, metavar="N", help="cores for Spark (default 1)")
    parser.add_argument("--memory", default="3g", help="the JVM's heap (default 3g)")
    parser.add_argument("--full-jit", action="store_true", help="start slower and run faster, for benchmarks")
    return parser.parse_args()


def start(arguments: argparse.Namespace, scratch: str) -> SparkSession:
    home = Path(os.environ.get("HUDISQL_SPARK_HOME") or Path.home() / ".cache" / "hudisql-spark")
    bundle = home / "jars" / f"hudi-spark3.5-bundle_2.12-{arguments.release}.jar"
    if not bundle.is_file():
        sys.exit(f"{bundle} is missing; run conformance/spark/install {arguments.release}")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", TZ="UTC")
    java = ["-Duser.timezone=UTC", "-Djdk.attach.allowAttachSelf=true"]
    if not arguments.full_jit:
        java += ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=256m"]
    builder = SparkSession.Builder().master(f"local[{arguments.cores}]")
    for key, value in {
        "driver.bindAddress": "127.0.0.1",
        "driver.host": "127.0.0.1",
        "driver.extraClassPath": bundle,
        "driver.extraJavaOptions": " ".join(java),
        "driver.memory": arguments.memory,
        "local.dir": scratch,
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "serializer": "org.apache.spark.serializer.KryoSerializer",
        "kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
        "sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        "sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "sql.session.timeZone": "UTC",
        "sql.shuffle.partitions": arguments.cores,
        "sql.warehouse.dir": Path(scratch) / "warehouse",
    }.items():
        builder = builder.config(f"spark.{key}", str(value))
    spark = builder.getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    # The timeline server would listen on every interface.
    spark.conf.set("hoodie.embed.timeline.server", "false")
    return spark


def encode_rows(frame: DataFrame) -> str:
    """Spark spells the rows itself, since Python's numbers would round them."""
    if not frame.columns:
        return ""
    texts = frame.select(functions.to_json(functions.struct("*"), ROW_FORMAT))
    return ",".join(text for (text,) in texts.collect())


def as_text(frame: DataFrame, types: list[str]) -> DataFrame:
    names = [f"c{position}" for position in range(len(types))]
    texts = [
        functions.to_json(name, ROW_FORMAT) if kind in NESTED_TYPES else functions.col(name).cast("string")
        for name, kind in zip(names, types, strict=True)
    ]
    return frame.toDF(*names).select(*texts).toDF(*names)


def set_zone(spark: SparkSession, name: str) -> None:
    """Hudi spells local times in the JVM's own zone, of which Joda-Time keeps a copy."""
    jvm: Any = spark._jvm
    jvm.java.util.TimeZone.setDefault(jvm.java.util.TimeZone.getTimeZone(name))
    jvm.org.joda.time.DateTimeZone.setDefault(jvm.org.joda.time.DateTimeZone.forID(name))
    spark.conf.set("spark.sql.session.timeZone", name)
    # Hudi waits for the local clock to pass the last instant that it made, which takes hours after a move to the west.
    generator = jvm.java.lang.Class.forName("org.apache.hudi.common.table.timeline.HoodieInstantTimeGenerator")
    for field in generator.getDeclaredFields():
        if field.getType().getSimpleName() == "AtomicReference":
            field.setAccessible(True)
            field.get(None).set("0")


def answer(spark: SparkSession, request: dict[str, Any]) -> str:
    began = time.perf_counter()
    settings = request.get("settings") or {}
    options = {"hoodie.embed.timeline.server": "false", **(request.get("options") or {})}
    earlier = {key: spark.conf.get(key, None) for key in settings}
    try:
        if request.get("zone"):
            set_zone(spark, request["zone"])
        for key, value in settings.items():
            spark.conf.set(key, value)
        if request.get("load"):
            spark.read.format("hudi").options(**options).load(request["load"]).createOrReplaceTempView("loaded")
        frame = spark.sql(request["sql"])
        types = [field.dataType.typeName() for field in frame.schema]
        if request.get("as_text"):
            frame = as_text(frame, types)
        columns, rows = [], ""
        if request.get("save"):
            frame.write.format("hudi").options(**options).mode("append").save(request["save"])
        else:
            columns, rows = frame.columns, encode_rows(frame)
    finally:
        if request.get("zone"):
            set_zone(spark, "UTC")
        for key, value in earlier.items():
            if value is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, value)
    seconds = time.perf_counter() - began
    return f'{{"columns":{json.dumps(columns)},"types":{json.dumps(types)},"rows":[{rows}],"seconds":{seconds}}}'


def main() -> None:
    arguments = parse_arguments()
    # The JVM inherits standard output and prints on it, so the answers get a copy of their own.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answers, tempfile.TemporaryDirectory() as scratch:
        os.dup2(2, 1)
        spark = start(arguments, scratch)
        for line in sys.stdin.buffer:
            try:
                text = answer(spark, json.loads(line))
            except Exception as error:  # noqa: BLE001 - the caller judges a failure, and the session goes on
                text = json.dumps({"error": f"{type(error).__name__}: {error}"})
            print(text, file=answers, flush=True)
        spark.stop()


if __name__ == "__main__":
    main()
